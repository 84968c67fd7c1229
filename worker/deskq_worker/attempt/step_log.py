"""The executor's step log, which the API keeps under the attempt's lease."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel

from deskq_schemas.decision import PendingKind
from deskq_schemas.protocol import ApiRefused, Hold, Renew, Renewal, StepReport
from deskq_schemas.step import Step
from deskq_worker.agent.meter import Meter
from deskq_worker.attempt.lease import Lease
from deskq_worker.attempt.uploads import ScreenshotUploads
from deskq_worker.desktop.protocol import Screenshot

log = logging.getLogger(__name__)

Answer = TypeVar("Answer", bound=Hold)


@dataclass
class LeasedStepLog:
    lease: Lease
    step_count: int
    meter: Meter
    uploads: ScreenshotUploads
    permit_input: Callable[[float], None]
    has_acted: bool = False
    """In this attempt."""
    is_taken_over: asyncio.Event = field(default_factory=asyncio.Event)
    control: str | None = None
    _permitted_until: float = 0
    _amending: asyncio.Task[None] | None = None
    _renewing: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def attempt(self) -> int:
        return self.lease.attempt

    @property
    def may_act(self) -> bool:
        return time.monotonic() < self._permitted_until

    async def record(self, step: Step, seen: Screenshot, *, acts: bool) -> None:
        await self.flush()
        await self._extending("step", self._report(step, acts=acts), Hold)
        if step.number > self.step_count:
            self.step_count = step.number
            self.uploads.add(self.lease, str(step.number), seen.data)

    async def ask(
        self, step: Step, seen: Screenshot, kind: PendingKind, message: str | None
    ) -> None:
        """The screenshot goes first, so that whoever hears of the wait can see it."""
        await self.flush()
        self.uploads.add(self.lease, str(step.number), seen.data)
        await self.uploads.flush(1)
        await self._extending("step", self._report(step, asks=kind, message=message), Hold)
        self.step_count = step.number
        log.info("Step %d waits for a person.", step.number, extra={"job": self.lease.job_id})

    def add_picture(self, screen: Screenshot, *, is_after: bool = False) -> None:
        self.uploads.add(self.lease, f"{self.step_count}{'-after' * is_after}", screen.data)

    def amend(self, step: Step, *, acts: bool) -> None:
        earlier = self._amending

        async def write() -> None:
            if earlier:
                await earlier
            # Whatever writes next runs into the same refusal, and deals with it.
            with suppress(ApiRefused):
                await self.lease.post("step", self._report(step, acts=acts))

        self.has_acted |= acts
        self._amending = asyncio.create_task(write())
        about = {"job": self.lease.job_id}
        log.info("Step %d: %s %s", step.number, step.tool, step.outcome, extra=about)

    async def flush(self) -> None:
        if self._amending:
            await asyncio.shield(self._amending)

    async def renew(self) -> Renewal:
        retries = self.meter.since_last_step.retries
        is_waiting = retries and retries[-1].waited_ms
        held_up = f"{retries[-1].message} Trying again." if is_waiting else None
        async with self._renewing:  # so that older news never replaces newer
            renewal = await self._extending("renew", Renew(held_up=held_up), Renewal)
        self.control = renewal.control
        (self.is_taken_over.set if renewal.taken_over else self.is_taken_over.clear)()
        return renewal

    async def _extending(self, path: str, report: BaseModel, kind: type[Answer]) -> Answer:
        """Make a write that extends the lease, and let the desktop act for that long."""
        reply = await self.lease.post(path, report)
        hold = kind.model_validate_json(reply.content)
        # Counted from before the call, so that our deadline never outlasts Redis's.
        self._permitted_until = reply.asked_at + hold.lease_seconds
        self.permit_input(self._permitted_until)
        return hold

    def _report(self, step: Step, **more: Any) -> StepReport:
        return StepReport(step=step, usage=self.meter.total, **more)
