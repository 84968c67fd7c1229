"""Changes of jobs' effects. `by` is the name of the caller's key."""

from collections.abc import Sequence
from typing import Literal

from pydantic_core import to_json

from deskq_api.jobs.records import read_job
from deskq_api.redis.database import Store
from deskq_api.redis.records import Fields
from deskq_schemas.account import Effect
from deskq_schemas.job import Job
from deskq_schemas.settling import Resolution

_CHUNK_ROWS = 200
_ACTIONS = {"person": "batch.resolve", "reconciliation": "batch.reconcile"}


def as_read(job: Job) -> Fields:
    """So that a row is settled only if nothing has happened to it since."""
    return {"position": job.position, "job": job.id, "was": job.effect}


def effect_of(done: bool) -> Effect:
    return "confirmed" if done else "none"


class Accounts(Store):
    async def resolve(self, job_id: str, word: Resolution, by: str) -> Job:
        output = None if word.output is None else to_json(word.output).decode()
        given = {"effect": effect_of(word.done), "note": word.note, "output": output}
        seen = word.settlements_seen
        return read_job(await self._run("resolve", id=job_id, by=by, seen=seen, **given))

    async def settle_rows(
        self,
        batch_id: str,
        rows: Sequence[Fields],
        how: Literal["person", "reconciliation"],
        by: str,
    ) -> None:
        """Each is `as_read`, with an `effect`, and perhaps a `note` and `is_there`."""
        for start in range(0, len(rows), _CHUNK_ROWS):
            chunk, action = rows[start : start + _CHUNK_ROWS], None if start else _ACTIONS[how]
            await self._run("settle_rows", id=batch_id, rows=chunk, how=how, by=by, action=action)
