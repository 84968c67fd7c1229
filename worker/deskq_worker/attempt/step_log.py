"""The executor's step log, which the API keeps under the attempt's lease."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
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


class LeasedStepLog:
    def __init__(
        self,
        lease: Lease,
        step_count: int,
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
        self.attempt = lease.attempt
        self.step_count = step_count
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
        await self._extending("step", self._report(step, acts=acts), Hold)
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
        await self._extending("step", self._report(step, asks=kind, message=message), Hold)
        self.step_count = step.number
        log.info("Step %d waits for a person.", step.number, extra={"job": self._lease.job_id})

    def amend(self, step: Step, *, acts: bool) -> None:
        earlier = self._amending

        async def write() -> None:
            if earlier:
                await earlier
            # Whatever writes next runs into the same refusal, and deals with it.
            with suppress(ApiRefused):
                await self._lease.post("step", self._report(step, acts=acts))

        self.has_acted |= acts
        self._amending = asyncio.create_task(write())
        log.info(
            "Step %d: %s %s",
            step.number,
            step.tool,
            step.outcome,
            extra={"job": self._lease.job_id},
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
            renewal = await self._extending("renew", Renew(held_up=held_up), Renewal)
        self.control = renewal.control
        (self.is_taken_over.set if renewal.taken_over else self.is_taken_over.clear)()
        return renewal

    async def _extending(self, path: str, report: BaseModel, kind: type[Answer]) -> Answer:
        """Make a write that extends the lease, and let the desktop act for that long."""
        reply = await self._lease.post(path, report)
        hold = kind.model_validate_json(reply.content)
        # Counted from before the call, so that our deadline never outlasts Redis's.
        self._permitted_until = reply.asked_at + hold.lease_seconds
        self._permit_input(self._permitted_until)
        return hold

    def _report(self, step: Step, **more: Any) -> StepReport:
        return StepReport(step=step, usage=self._meter.total, **more)
