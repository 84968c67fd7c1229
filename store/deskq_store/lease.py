"""One attempt's hold on a job. Every write checks the token, or raises `LeaseLost`."""

from dataclasses import dataclass, field
from typing import Any

from deskq_schemas.job import Ending, Job
from deskq_schemas.step import Step
from deskq_schemas.usage import Usage
from deskq_store.database import Database
from deskq_store.jobs import Jobs


@dataclass(frozen=True)
class Renewal:
    cancel_requested: bool


@dataclass(frozen=True)
class Lease:
    database: Database
    job: Job
    token: str = field(repr=False)

    async def renew(self) -> Renewal:
        return Renewal(**await self._run("renew"))

    async def record(self, step: Step, *, acts: bool, usage: Usage) -> None:
        """Write a new step, or rewrite the latest one. `usage` is the job's total so far."""
        await self._run(
            "record_step",
            number=step.number,
            step=step.model_dump_json(),
            acts=acts,
            usage=usage.model_dump_json(),
        )

    async def finish(self, ending: Ending, usage: Usage) -> None:
        await self._run(
            "finish",
            status=ending.status,
            error_code=ending.error and ending.error.code,
            ending=ending.model_dump_json(exclude={"status"}, exclude_defaults=True),
            usage=usage.model_dump_json(),
        )

    async def give_back(self, why: str, usage: Usage) -> None:
        """Leave the job unfinished. It is queued again unless that would repeat an action."""
        await self._run("give_back", why=why, usage=usage.model_dump_json())

    async def earlier_steps(self) -> list[Step]:
        return await Jobs(self.database, max_queued=0).steps(self.job)

    async def _run(self, script: str, **arguments: Any) -> Any:
        return await self.database.run(script, id=self.job.id, token=self.token, **arguments)
