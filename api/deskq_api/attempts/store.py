"""One attempt's hold on a job. Every call checks the token, or raises `LeaseLost`."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from deskq_api.errors import Unavailable
from deskq_api.jobs.store import Jobs
from deskq_api.metrics.store import measures_of_retries, measures_of_step, measures_of_time
from deskq_api.recipes.store import for_batch
from deskq_api.redis.database import Database
from deskq_api.redis.records import digest
from deskq_schemas import limits
from deskq_schemas.protocol import Finish, GiveBack, Renewal, StepReport

LATE_SECONDS = 24 * 3600
"""For which a token still delivers screenshots and teaches, once it has lost the job."""


class Lease:
    def __init__(self, database: Database, job_id: str, attempt: int, token: str) -> None:
        self._database = database
        self.job_id, self.attempt, self.token_digest = job_id, attempt, digest(token)

    async def check(self, must_hold: bool = True) -> int:
        """Gives the number of the job's steps."""
        return int(await self._run("check_token", late_ms=0 if must_hold else LATE_SECONDS * 1000))

    async def renew(self, held_up: str | None = None) -> Renewal:
        found = await self._run("renew", held_up=held_up and held_up[:1_000])
        return Renewal(**found, lease_seconds=self._database.settings.lease_seconds)

    async def record(self, report: StepReport) -> None:
        step, given = report.step, dict[str, Any](acts=report.acts)
        if report.asks:
            seconds = (await Jobs(self._database).get(self.job_id)).decision_timeout_seconds
            pending = {"kind": report.asks, "message": report.message, "seconds": seconds}
            pending |= step.model_dump(include={"tool", "arguments", "points", "note"})
            step = step.model_copy(update={"decision": "waiting"})
            given = {"acts": step.source == "person", "pending": json.dumps(pending)}
        await self._run(
            "record_step",
            number=step.number,
            step=step.model_dump_json(),
            usage=report.usage.model_dump_json(),
            measures=measures_of_step(step) if step.outcome else None,
            most_bytes=limits.STEP_BYTES,
            **given,
        )

    async def finish(self, report: Finish) -> None:
        ending, model_time = report.ending, measures_of_time("model", report.model_ms)
        await self._run(
            "finish",
            status=ending.status,
            error_code=ending.error and ending.error.code,
            ending=ending.model_dump_json(exclude={"status"}, exclude_defaults=True),
            usage=report.usage.model_dump_json(),
            replay=ending.replay_report and for_batch(ending.replay_report),
            measures=measures_of_retries(ending.retries) | model_time,
        )

    async def give_back(self, report: GiveBack) -> None:
        usage, measures = report.usage.model_dump_json(), measures_of_retries(report.retries)
        await self._run("give_back", why=report.why, usage=usage, measures=measures)

    @asynccontextmanager
    async def uploading(self) -> AsyncIterator[None]:
        """An upload counts from its start, or many at once would all be let in."""
        await self._run("count_upload", change=1, most=limits.UPLOADS)
        try:
            yield
        except Unavailable:
            await self._run("count_upload", change=-1, most=limits.UPLOADS)
            raise

    async def _run(self, script: str, **arguments: Any) -> Any:
        own = {"id": self.job_id, "attempt": self.attempt, "token": self.token_digest}
        return await self._database.run(script, **own, **arguments)
