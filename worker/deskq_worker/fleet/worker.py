"""A worker's life: stay listed, keep fit for work, and take one job at a time."""

import asyncio
import logging
import secrets
import time
from contextlib import suppress
from typing import NoReturn

from deskq_common.waiting import noticed
from deskq_schemas.worker import ScreenSize, WorkerProfile
from deskq_store.database import Database
from deskq_store.errors import Conflict
from deskq_store.memory import memory_of
from deskq_store.workers import Membership
from deskq_worker.attempt.attempt import Attempt, GiveBack, WorkerResources
from deskq_worker.attempt.leftovers import tidy_up
from deskq_worker.attempt.retrying import until_redis_answers
from deskq_worker.desktop.process.parent import DesktopProcess
from deskq_worker.desktop.protocol import DesktopError
from deskq_worker.fleet.wakeups import WakeUpConsumer

log = logging.getLogger(__name__)

_CHECK_SECONDS = 1


class Worker:
    def __init__(
        self, profile: WorkerProfile, database: Database, resources: WorkerResources
    ) -> None:
        self._profile = profile
        self._resources = resources
        self._membership = Membership(database, profile.name, profile.pools, profile.offers)
        self._wake_ups = WakeUpConsumer(database, self._membership.queues)
        self._attempt: Attempt | None = None
        self._trouble: str | None = None
        self._is_paused = False
        self._database = database
        self._is_redis_full = False
        self._is_stopping = False
        self._next_tidying = 0.0

    def stop(self) -> None:
        """The first time, finish the job in hand. The second time, leave it."""
        if self._attempt and self._is_stopping:
            self._attempt.interrupt(GiveBack(f"The worker {self._profile.name} was stopped."))
        elif self._attempt:
            log.info("Finishing the job in hand. Signal again to stop at once.")
        self._is_stopping = True

    async def enrol(self) -> None:
        """Take the name, waiting out a killed predecessor that may still be listed under it."""
        self._trouble = self._resources.model_health.trouble
        await self._measure(await self._resources.host.ready())
        give_up_at = time.monotonic() + self._resources.settings.lease_seconds + 0.5
        while True:
            try:
                return await self._heartbeat()
            except Conflict:
                if time.monotonic() > give_up_at or self._is_stopping:
                    raise
                await asyncio.sleep(0.25)

    async def stay_listed(self) -> NoReturn:
        with self._resources.signals.about() as signal:
            while True:
                await noticed(signal, self._resources.settings.lease_seconds / 4)
                await self._heartbeat()
                memory = await until_redis_answers(lambda: memory_of(self._database))
                self._is_redis_full = bool(memory.trouble)

    async def serve(self) -> None:
        while not self._is_stopping:
            await self._tidy_if_due()
            if await self._fit_desktop() is None or self._is_paused:
                await asyncio.sleep(_CHECK_SECONDS / 2)
            elif self._is_redis_full:  # it refuses wake-ups, but the work must drain
                if not await self._claim_and_run(self._membership.queues[0]):
                    await asyncio.sleep(_CHECK_SECONDS)
            elif queue := await self._wake_ups.next(_CHECK_SECONDS):
                await self._claim_and_run(queue)

    async def sign_off(self) -> None:
        await self._membership.sign_off()

    async def _claim_and_run(self, queue: str) -> bool:
        # Checked again, so that a desktop that died a moment ago does not cost a job.
        desktop = await self._fit_desktop()
        if desktop is None or self._is_stopping:
            return False  # the sweep restores the wake-up
        token = secrets.token_hex(16)
        lease = await until_redis_answers(lambda: self._membership.claim(token, queue))
        if lease is None:
            return False
        self._attempt = attempt = Attempt(lease, desktop, self._resources)
        try:
            await attempt.run()
        finally:
            self._attempt = None
            await self._resources.host.clean()
            await asyncio.to_thread(attempt.put_folder_away)
        return True

    async def _tidy_if_due(self) -> None:
        if time.monotonic() > self._next_tidying:
            settings = self._resources.settings
            await asyncio.to_thread(tidy_up, settings.leftovers_dir, settings.keep_seconds)
            self._next_tidying = time.monotonic() + min(settings.keep_seconds, 600)

    async def _fit_desktop(self) -> DesktopProcess | None:
        """The desktop, if both it and the model are usable. Otherwise the fleet is told why."""
        earlier = self._trouble, self._profile
        try:
            desktop = await self._resources.host.ready()
            await self._measure(desktop)
            self._trouble = await self._resources.model_health.current_trouble()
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

    async def _heartbeat(self) -> None:
        self._is_paused = await until_redis_answers(
            lambda: self._membership.heartbeat(self._profile, self._trouble)
        )
        if not self._trouble:  # for a container's health check, which goes by the file's age
            mark = self._resources.settings.data_dir / "healthy" / self._profile.name
            with suppress(OSError):
                mark.parent.mkdir(exist_ok=True)
                mark.touch()
