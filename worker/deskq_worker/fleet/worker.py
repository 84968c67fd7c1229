"""A worker's life: stay listed, keep fit for work, and take one job at a time."""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from typing import NoReturn

from deskq_common.waiting import noticed
from deskq_schemas.protocol import GiveBack, Standing
from deskq_schemas.worker import ScreenSize, WorkerProfile
from deskq_worker.attempt.api import NameTaken
from deskq_worker.attempt.attempt import Attempt, WorkerResources
from deskq_worker.attempt.leftovers import remove_deleted, tidy_up
from deskq_worker.desktop.process.parent import DesktopProcess
from deskq_worker.desktop.protocol import DesktopError
from deskq_worker.fleet.membership import Membership
from deskq_worker.fleet.room import lack_of_room
from deskq_worker.fleet.wakeups import WakeUpConsumer

log = logging.getLogger(__name__)

_CHECK_SECONDS = 1


class Worker:
    def __init__(
        self, profile: WorkerProfile, membership: Membership, resources: WorkerResources
    ) -> None:
        self._profile = profile
        self._membership = membership
        self._resources = resources
        self._woken = asyncio.Event()
        self.attempt: Attempt | None = None
        self._trouble: str | None = None
        self._is_paused = False
        self._is_stopping = False
        self._next_tidying = 0.0
        self._last_deletion = self._last_deletion_heeded = 0

    def stop(self) -> None:
        """The first time, finish the job in hand. The second time, leave it."""
        if self.attempt and self._is_stopping:
            self.attempt.interrupt(GiveBack(why=f"The worker {self._membership.name} was stopped."))
        elif self.attempt:
            log.info("Finishing the job in hand. Signal again to stop at once.")
        self._is_stopping = True
        self._woken.set()

    async def enrol(self) -> Standing:
        """Take the name, waiting out a killed predecessor that may still be listed under it."""
        self._trouble = self._resources.model_health.trouble
        await self._measure(await self._resources.host.ready())
        give_up_at = (await self._resources.api.terms()).lease_seconds + time.monotonic() + 0.5
        while True:
            try:
                return await self._heartbeat()
            except NameTaken:
                if time.monotonic() > give_up_at or self._is_stopping:
                    raise
                await asyncio.sleep(0.25)

    async def stay_listed(self) -> NoReturn:
        with self._resources.signals.awaited() as signal:
            while True:
                await noticed(signal, self._resources.api.lease_seconds / 4)
                await self._heartbeat()

    async def serve(self, standing: Standing) -> None:
        wake_ups = WakeUpConsumer(standing.redis_url, standing.queues, self._woken)
        await asyncio.to_thread(wake_ups.check)
        log.info("Ready, serving %s with %s.", ", ".join(standing.pools), self._profile.model)
        while not self._is_stopping:
            await self._tidy_if_due()
            # Just before a claim too, so that a desktop that died a moment ago does not cost a job.
            desktop = await self._fit_desktop()
            if desktop is None or self._is_paused or self._is_stopping:
                await asyncio.sleep(_CHECK_SECONDS / 2)
            elif self._woken.is_set():
                self._woken.clear()
                await self._claim_and_run(desktop)
            else:
                wake_ups.want_one()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), _CHECK_SECONDS)

    async def _claim_and_run(self, desktop: DesktopProcess) -> None:
        if not (job := await self._membership.claim(token := secrets.token_hex(16))):
            return
        self.attempt = attempt = Attempt(job, token, desktop, self._resources)
        try:
            await attempt.run()
        finally:
            self.attempt = None
            await self._resources.host.clean()
            await asyncio.to_thread(attempt.put_folder_away)

    async def _tidy_if_due(self) -> None:
        if time.monotonic() > self._next_tidying:
            settings = self._resources.settings
            await asyncio.to_thread(tidy_up, settings.leftovers_dir, settings.keep_seconds)
            self._next_tidying = time.monotonic() + min(settings.keep_seconds, 600)
            self._last_deletion_heeded = 0  # for what a dead worker had left
        if (last := self._last_deletion) != self._last_deletion_heeded:
            await remove_deleted(self._resources.settings.leftovers_dir, self._membership.deleted)
            self._last_deletion_heeded = last

    async def _fit_desktop(self) -> DesktopProcess | None:
        """The desktop, if it, the disks and the model are usable. Or else the fleet is told why."""
        earlier, resources, desktop = (self._trouble, self._profile), self._resources, None
        try:
            self._trouble = await resources.due_files.deliver()
            self._trouble = self._trouble or lack_of_room(resources.settings.data_dir)
            if not self._trouble:
                await self._measure(desktop := await resources.host.ready())
                self._trouble = await resources.model_health.current_trouble()
        except DesktopError as error:
            self._trouble = str(error)
        if self._trouble != earlier[0]:
            log.warning(f"Unhealthy: {self._trouble}" if self._trouble else "Healthy again.")
        if (self._trouble, self._profile) != earlier:
            await self._heartbeat()
        return None if self._trouble else desktop

    async def _measure(self, desktop: DesktopProcess) -> None:
        width, height = await desktop.size()
        screen = ScreenSize(width=width, height=height)
        self._profile = self._profile.model_copy(update={"screen": screen})

    async def _heartbeat(self) -> Standing:
        standing = await self._membership.heartbeat(self._profile, self._trouble)
        self._is_paused, self._last_deletion = standing.paused, standing.last_deletion
        if standing.has_work:  # a full Redis takes no wake-ups, but its work must drain
            self._woken.set()
        if not self._trouble:  # for a container's health check, which goes by the file's age
            mark = self._resources.settings.data_dir / "healthy" / self._membership.name
            with suppress(OSError):
                mark.parent.mkdir(exist_ok=True)
                mark.touch()
        return standing
