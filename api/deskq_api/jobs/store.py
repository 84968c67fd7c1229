"""What a user can do with jobs. `by` is the name of their key."""

import zlib
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from deskq_api.errors import NotFound
from deskq_api.files.blobs import Blobs, steps_path
from deskq_api.jobs.records import Spec, job_fields, read_job
from deskq_api.jobs.search import Search
from deskq_api.jobs.sites import spec_allowing
from deskq_api.redis.database import Database, Store, key
from deskq_api.redis.records import Fields, new_id, page_of
from deskq_schemas.account import Effect
from deskq_schemas.base import Page
from deskq_schemas.decision import Decision
from deskq_schemas.job import ErrorCode, Job, Status
from deskq_schemas.protocol import History
from deskq_schemas.step import Step


@dataclass(frozen=True)
class Idempotency:
    once: str | None = None
    """A digest of the Idempotency-Key."""
    fingerprint: str | None = None
    """A digest of the body that came with it."""


class Jobs(Store):
    def __init__(self, database: Database, blobs: Blobs) -> None:
        super().__init__(database)
        self._blobs = blobs

    async def submit(
        self,
        spec: Spec,
        idempotency: Idempotency | None = None,
        include_acted: bool = False,
        by: str | None = None,
        reach: str | None = None,
        replaces: str | None = None,
    ) -> Job:
        job, once = {"id": new_id("job_"), **job_fields(spec)}, asdict(idempotency or Idempotency())
        caller = {"by": by, "reach": reach, "replaces": replaces}
        return await self._job("submit", job=job, include_acted=include_acted, **caller, **once)

    async def get(self, job_id: str) -> Job:
        return await self._job("get_job", id=job_id)

    async def _job(self, transition: str, **arguments: Any) -> Job:
        return read_job(await self._run(transition, **arguments))

    async def page(
        self,
        limit: int,
        cursor: str | None = None,
        status: Status | None = None,
        batch: str | None = None,
        error: ErrorCode | None = None,
        search: Search | None = None,
        effect: Effect | None = None,
        as_submitted: bool = False,
    ) -> Page[Job]:
        """It goes by one of `effect`, `error` and `status`, whichever is given first. With
        `as_submitted`, a held row has its own values, and not those of the job that holds it."""
        only = (
            f"effect:{effect}"
            if effect
            else f"error:{error}"
            if error
            else status and f"status:{status}"
        )
        where = {"only": only, "batch": batch, "cursor": cursor, "limit": limit + 1}
        where["as_submitted"] = as_submitted
        found = await (self._search(search, where) if search else self._run("list_jobs", **where))
        return page_of(found, limit, read_job, "sequence" if batch is None else "position")

    async def pages(self, status: Status | None = None, **more: Any) -> AsyncIterator[list[Job]]:
        cursor = None
        while cursor != "":
            page = await self.page(200, cursor, status, **more)
            yield page.items
            cursor = page.next_cursor or ""

    async def _search(self, search: Search, where: dict[str, Any]) -> list[Fields]:
        found: list[Fields] = []
        while len(found) < where["limit"]:
            chunk = await self._run("search_jobs", **where, **search.arguments)
            found += (fields for fields in chunk["jobs"] if search.finds(read_job(fields)))
            if "cursor" not in chunk:
                break
            if found and any("is_heavy" in fields for fields in chunk["jobs"]):
                found[-1]["is_heavy"] = True
                break
            where["cursor"] = chunk["cursor"]
        return found

    async def under_key(self, name: str) -> list[Job]:
        """The latest job that was given it, if any."""
        return list(map(read_job, await self._run("list_jobs", key=name)))

    async def delete(self, job_id: str, by: str | None = None) -> None:
        await self._run("delete", id=job_id, by=by)

    async def cancel(self, job_id: str, by: str | None = None) -> Job:
        return await self._job("cancel", id=job_id, by=by)

    async def decide(self, job_id: str, decision: Decision, once: str, by: str) -> Job:
        """`Conflict` unless its step is waiting, or it repeats a call with the same `once`."""
        given = decision.model_dump_json()
        return await self._job("decide", id=job_id, decision=given, once=once, by=by)

    async def retry(
        self, job_id: str, by: str | None = None, force: bool = False, sites: Sequence[str] = ()
    ) -> Job:
        spec = spec_allowing(sites, await self._run("get_job", id=job_id)) if sites else None
        given = {"new_id": new_id("job_"), "by": by, "force": force, "spec": spec}
        return await self._job("retry", id=job_id, **given)

    async def steps(self, job: Job, after: int = 0) -> AsyncIterator[Step]:
        """The steps that `job` had when it was read, from number `after` + 1 on."""
        while after < job.step_count and (steps := await self._next_steps(job, after)):
            for step in steps:
                yield step
            after += len(steps)

    async def _next_steps(self, job: Job, after: int) -> list[Step]:
        stored = await self._run("list_steps", id=job.id, after=after, last=job.step_count)
        stored = stored or (await self._archived_steps(job))[after : job.step_count]
        steps = [Step.model_validate_json(text) for text in stored]
        record: dict[str, str] = {}
        if any(step.decision for step in steps):
            record = await self._redis.hgetall(key("job", job.id))
        live_attempt = None if job.ended or job.status == "queued" else job.attempt

        def told(step: Step) -> Step:
            if not (step.outcome or step.attempt == live_attempt):
                step = _abandoned(step, record.get(f"decision:{step.number}"))
            return step.model_copy(update={"decided_by": record.get(f"decided_by:{step.number}")})

        return list(map(told, steps))

    async def attempt_of_step(self, job: Job, number: int) -> int:
        if job.attempt == 1:
            return 1
        stored = await self._redis.lindex(key("steps", job.id), number - 1)
        stored = stored or "".join((await self._archived_steps(job))[number - 1 : number])
        return Step.model_validate_json(stored).attempt if stored else job.attempt

    async def _archived_steps(self, job: Job) -> list[str]:
        with suppress(NotFound):
            return (
                zlib.decompress(await self._blobs.get(steps_path(job.id), "")).decode().split("\n")
            )
        return []

    async def sealed_secrets(self, job_id: str) -> str:
        sealed, batch = await self._redis.hmget(key("job", job_id), "sealed", "batch")
        shared = key("batch", batch or "", "shared")
        return str(sealed or await self._redis.hget(shared, "sealed") or "")

    async def history(self, job_id: str) -> History:
        """Its steps are oldest first. They go back only as far as their work may still be there."""
        job = await self.get(job_id)
        steps, last_try = [step async for step in self.steps(job)], None
        with suppress(NotFound):  # an earlier try may have been kept long enough
            while job.retry_of:
                job = await self.get(job.retry_of)
                if job.step_count and not (steps or last_try):
                    last_try = job
                if job.acted and job.effect == "none":
                    break
                steps = [step async for step in self.steps(job)] + steps
        return History(steps=steps, last_try=last_try)


def _abandoned(step: Step, decided: str | None) -> Step:
    """A step whose worker was lost before it had an outcome."""
    if step.decision != "waiting":
        return step.model_copy(update={"outcome": "unknown"})
    if step.source == "person":
        return step.model_copy(update={"decision": None, "outcome": "unknown"})
    if decided and (decision := Decision.model_validate_json(decided)).decision == "answer":
        result = f"Done: the user answers: {decision.message}"  # which the next attempt is told
        return step.model_copy(update={"decision": "answer", "outcome": "done", "result": result})
    result = "Skipped: the worker was lost before it was performed."
    return step.model_copy(update={"decision": None, "outcome": "skipped", "result": result})
