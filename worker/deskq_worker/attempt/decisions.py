"""Waits for a reviewer's decision, which arrives through the job's record."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from deskq_common.waiting import noticed
from deskq_schemas.decision import Decision
from deskq_schemas.step import Step
from deskq_worker.agent.acting.approvals import Query
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.watching import watching
from deskq_worker.attempt.signals import Signals
from deskq_worker.attempt.step_log import LeasedStepLog
from deskq_worker.desktop.protocol import Desktop, Screenshot

_LOOK_AGAIN_SECONDS = 3  # in case a signal is lost


@dataclass(frozen=True)
class DecisionWait:
    step_log: LeasedStepLog
    signals: Signals
    desktop: Desktop
    job_timeout: asyncio.Timeout

    async def decide(self, query: Query, step: Step, seen: Screenshot) -> Decision:
        with self.job_timeout_stopped():
            await self.step_log.ask(step, seen, query.kind, query.message)
            return await watching(self.desktop, self.decision_on(step))

    async def decision_on(self, step: Step) -> Decision:
        with self.signals.awaited() as signal:
            while True:
                renewal = await self.step_log.renew()
                if renewal.decision and renewal.decision.step == step.number:
                    return renewal.decision
                # By Redis's clock, so that no decision is accepted there and then ignored here.
                left = renewal.seconds_to_decide or 0
                if left <= 0:
                    message = f"Nobody decided on step {step.number} in time. It was not performed."
                    if step.source == "person":
                        message = "The desktop was left to a person, and not handed back in time."
                    raise JobFailure("timeout", message)
                await noticed(signal, min(left, _LOOK_AGAIN_SECONDS))

    @contextmanager
    def job_timeout_stopped(self) -> Iterator[None]:
        clock = asyncio.get_running_loop().time
        left = (self.job_timeout.when() or 0) - clock()
        self.job_timeout.reschedule(None)
        yield  # an exception ends the job, which then needs no timeout
        self.job_timeout.reschedule(clock() + left)
