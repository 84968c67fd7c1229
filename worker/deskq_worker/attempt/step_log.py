"""The executor's step log, kept in Redis under the attempt's lease."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from deskq_schemas.decision import PendingKind
from deskq_schemas.step import Step
from deskq_store.errors import CancelRequested, LeaseLost
from deskq_store.lease import Lease, Renewal
from deskq_worker.agent.meter import Meter
from deskq_worker.attempt.retrying import until_redis_answers
from deskq_worker.attempt.uploads import ScreenshotUploads
from deskq_worker.desktop.protocol import Screenshot

log = logging.getLogger(__name__)

Result = TypeVar("Result")


class LeasedStepLog:
    def __init__(
        self,
        lease: Lease,
        meter: Meter,
        uploads: ScreenshotUploads,
        permit_input: Callable[[float], None],
    ) -> None:
        self._lease = lease
        self._meter = meter
        self._uploads = uploads
        self._permit_input = permit_input
        self._permitted_until = 0.0
        self._amending: asyncio.Task[None] | None = None
        self.attempt = lease.job.attempt
        self.step_count = lease.job.step_count
        self.has_acted = False
        """In this attempt."""
        self.is_taken_over = asyncio.Event()
        self.control: str | None = None
        self._renewing = asyncio.Lock()

    @property
    def may_act(self) -> bool:
        return time.monotonic() < self._permitted_until

    async def record(self, step: Step, seen: Screenshot, *, acts: bool) -> None:
        await self.flush()
        await self._extending(lambda: self._lease.record(step, acts=acts, usage=self._meter.total))
        if step.number > self.step_count:
            self.step_count = step.number
            self._uploads.add(self._lease, str(step.number), seen.data)

    async def ask(
        self, step: Step, seen: Screenshot, kind: PendingKind, message: str | None
    ) -> None:
        """The screenshot goes first, so that whoever hears of the wait can see it."""
        await self.flush()
        self._uploads.add(self._lease, str(step.number), seen.data)
        await self._uploads.flush(1)
        await self._extending(lambda: self._lease.ask(step, kind, message, self._meter.total))
        self.step_count = step.number
        log.info("Step %d waits for a person.", step.number, extra={"job": self._lease.job.id})

    def amend(self, step: Step, *, acts: bool) -> None:
        earlier = self._amending

        async def write() -> None:
            if earlier:
                await earlier
            # Whatever writes next runs into the same refusal, and deals with it.
            with suppress(LeaseLost, CancelRequested):
                await until_redis_answers(
                    lambda: self._lease.record(step, acts=acts, usage=self._meter.total)
                )

        self.has_acted |= acts
        self._amending = asyncio.create_task(write())
        log.info(
            "Step %d: %s %s",
            step.number,
            step.tool,
            step.outcome,
            extra={"job": self._lease.job.id},
        )

    async def flush(self) -> None:
        if self._amending:
            await asyncio.shield(self._amending)

    async def renew(self) -> Renewal:
        retries = self._meter.since_last_step.retries
        held_up = (
            f"{retries[-1].message} Trying again." if retries and retries[-1].waited_ms else None
        )
        async with self._renewing:  # so that older news never replaces newer
            renewal = await self._extending(lambda: self._lease.renew(held_up))
        self.control = renewal.control
        (self.is_taken_over.set if renewal.taken_over else self.is_taken_over.clear)()
        return renewal

    async def _extending(self, write: Callable[[], Awaitable[Result]]) -> Result:
        """Make a write that extends the lease, and let the desktop act for that long."""

        async def timed() -> Result:
            # Counted from before the call, so that our deadline never outlasts Redis's.
            until = time.monotonic() + self._lease.database.settings.lease_seconds
            result = await write()
            self._permitted_until = until
            self._permit_input(until)
            return result

        return await until_redis_answers(timed)
