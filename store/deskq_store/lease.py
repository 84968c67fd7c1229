"""One attempt's hold on a job. Every write checks the token, or raises `LeaseLost`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field, Json

from deskq_schemas.base import Record
from deskq_schemas.decision import Decision, PendingKind
from deskq_schemas.job import Ending, Job
from deskq_schemas.step import Retry, Step
from deskq_schemas.usage import Usage
from deskq_store.database import Database
from deskq_store.errors import NotFound
from deskq_store.jobs import Jobs
from deskq_store.recipes import for_batch
from deskq_store.statistics import measures_of_retries, measures_of_step, measures_of_time


class Renewal(Record):
    cancel_requested: bool
    decision: Json[Decision] | None = None
    """On the step that last waited."""
    seconds_to_decide: float | None = None
    """What is left of them, while a step waits."""
    is_watched: bool = False
    taken_over: bool = False
    control: str | None = Field(None, repr=False)
    """Of the person whose input is to be performed."""


@dataclass(frozen=True)
class Lease:
    database: Database
    job: Job
    token: str = field(repr=False)

    async def renew(self, held_up: str | None = None) -> Renewal:
        """`held_up` is the job's `hint` while it runs."""
        return Renewal(**await self._run("renew", held_up=held_up))

    async def record(self, step: Step, *, acts: bool, usage: Usage) -> None:
        """Write a new step, or rewrite the latest one. `usage` is the job's total so far."""
        measures = measures_of_step(step) if step.outcome else None
        await self._record(step, usage, acts=acts, measures=measures)

    async def ask(self, step: Step, kind: PendingKind, message: str | None, usage: Usage) -> None:
        """Write a new step that waits for a person. A renewal brings the decision."""
        proposal = step.model_dump(include={"tool", "arguments", "points", "note"})
        seconds = self.job.decision_timeout_seconds
        await self._record(
            step.model_copy(update={"decision": "waiting"}),
            usage,
            acts=step.source == "person",
            pending=json.dumps({"kind": kind, "message": message, "seconds": seconds, **proposal}),
            wait_ms=seconds * 1000,
        )

    async def finish(self, ending: Ending, usage: Usage, model_ms: float = 0) -> None:
        """`model_ms` is that of a last request which became no step."""
        await self._run(
            "finish",
            status=ending.status,
            error_code=ending.error and ending.error.code,
            ending=ending.model_dump_json(exclude={"status"}, exclude_defaults=True),
            usage=usage.model_dump_json(),
            replay=ending.replay_report and for_batch(ending.replay_report),
            measures=measures_of_retries(ending.retries) | measures_of_time("model", model_ms),
        )

    async def give_back(self, why: str, usage: Usage, retries: Sequence[Retry] = ()) -> None:
        """Leave the job unfinished. It is queued again unless that would repeat an action."""
        measures = measures_of_retries(retries)
        await self._run("give_back", why=why, usage=usage.model_dump_json(), measures=measures)

    async def earlier_steps(self) -> list[Step]:
        """Oldest first: those of the jobs that this one retries, then of its earlier attempts."""
        jobs, job = Jobs(self.database, max_queued=0), self.job
        steps = [step async for step in jobs.steps(job)]
        with suppress(NotFound):  # an earlier try may have been kept long enough
            while job.retry_of:
                job = await jobs.get(job.retry_of)
                steps = [step async for step in jobs.steps(job)] + steps
        return steps

    async def _record(self, step: Step, usage: Usage, **arguments: Any) -> None:
        texts = {"step": step.model_dump_json(), "usage": usage.model_dump_json()}
        await self._run("record_step", number=step.number, **texts, **arguments)

    async def _run(self, script: str, **arguments: Any) -> Any:
        return await self.database.run(script, id=self.job.id, token=self.token, **arguments)
