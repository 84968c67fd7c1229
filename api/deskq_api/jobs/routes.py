from collections.abc import AsyncIterator
from typing import Annotated
from urllib.parse import quote

from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from deskq_api.auth.access import Routes
from deskq_api.files.blobs import INERT, file_path
from deskq_api.http.parameters import (
    By,
    Caller,
    Cursor,
    IdempotencyKey,
    Limit,
    Moment,
    Once,
    Use,
    Wait,
)
from deskq_api.jobs.records import Place
from deskq_api.jobs.search import Search
from deskq_api.jobs.submission import submit_job
from deskq_api.redis.records import digest
from deskq_api.upkeep.sweep import remove_old
from deskq_schemas import limits
from deskq_schemas.account import Effect
from deskq_schemas.base import Page
from deskq_schemas.decision import Decision
from deskq_schemas.job import ErrorCode, Job, JobRequest, JobRetry, Status
from deskq_schemas.step import Step

routes = Routes("/v1/jobs", tag="jobs")


@routes.post("", "submit", status_code=202)
async def submit(
    request: JobRequest,
    use: Use,
    caller: Caller,
    idempotency_key: IdempotencyKey,
    include_acted: bool = False,
    replaces: str | None = None,
) -> Job:
    """409 if its `key` is held. `include_acted` takes that of a failed job which is in doubt.
    `replaces` names the ended job of which this is an edited copy, and whose row it takes."""
    job = await submit_job(use, caller, request, idempotency_key, include_acted, replaces)
    return await use.hints.added_to(job)


@routes.get("", "read")
async def list_jobs(
    use: Use,
    caller: Caller,
    status: Status | None = None,
    batch: str | None = None,
    error: ErrorCode | None = None,
    effect: Effect | None = None,
    search: Annotated[str | None, Query(max_length=200)] = None,
    row: Annotated[int | None, Query(ge=1, le=10**9)] = None,
    key: Annotated[str | None, Query(max_length=limits.KEY_CHARACTERS)] = None,
    retried: bool | None = None,
    since: Moment = None,
    before: Moment = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Job]:
    """Newest first, or a batch's in the order of its rows.

    `search` finds text in the task, the row, the id, the key or the error, whatever its case. `row`
    is a row's number in its file. `key` gives the latest job that was given it. `since` and
    `before` go by when a job was submitted.
    """
    wanted = Search(search, since, before, row, retried)

    async def read(after: str | None) -> Page[Job]:
        if key is None:
            return await use.jobs.page(limit, after, status, batch, error, wanted, effect)
        found = filter(wanted.finds, await use.jobs.under_key(key.strip()))
        return Page(items=[job for job in found if batch in (None, job.batch)])

    async def is_listed(job: Job) -> bool:
        return _fits(job, status, error, effect) and await caller.has_job(job)

    page = await caller.page(read, is_listed, cursor)
    return page.model_copy(update={"items": [await use.hints.added_to(job) for job in page.items]})


def _fits(job: Job, *filters: object) -> bool:
    facts = job.status, job.error and job.error.code, job.effect
    return all(wanted in (None, fact) for wanted, fact in zip(filters, facts, strict=True))


@routes.delete("/{job_id}", "admin", status_code=204)
async def delete_job(job_id: str, use: Use, by: By) -> None:
    """With its screenshots and files. It must have ended. Its key stays as it is."""
    await use.jobs.delete(job_id, by)
    await remove_old(use)


@routes.get("/{job_id}", "read")
async def get_job(job_id: str, use: Use, wait: Wait = 0) -> Job:
    """With `wait`, the reply is held until the job ends or needs a person."""
    job = await use.changes.until(
        job_id, wait, lambda: use.jobs.get(job_id), lambda job: job.is_at_rest
    )
    return await use.hints.added_to(job)


@routes.post("/{job_id}/cancel", "submit")
async def cancel(job_id: str, use: Use, by: By) -> Job:
    """A running job has `cancel_requested` at once, and is `cancelled` when its worker stops.
    Of one that has ended, a look-up that is due is called off."""
    return await use.jobs.cancel(job_id, by)


@routes.post("/{job_id}/decision", "review")
async def decide(job_id: str, decision: Decision, use: Use, by: By, once: Once) -> Job:
    """409 unless `step` is the one that waits."""
    return await use.jobs.decide(job_id, decision, digest(once + decision.model_dump_json()), by)


@routes.post("/{job_id}/retry", "submit", status_code=202)
async def retry(
    job_id: str, use: Use, caller: Caller, request: JobRetry | None = None, force: bool = False
) -> Job:
    """Run an ended job again as a new one. Asking again returns the same new job. It takes `force`
    if the job has completed under a key, or has been found in the application."""
    await caller.require([Place.of(dict(await use.jobs.get(job_id)))])
    sites = request.allow_sites if request else ()
    return await use.hints.added_to(await use.jobs.retry(job_id, caller.key.name, force, sites))


@routes.get("/{job_id}/steps", "read", response_model=Page[Step])
async def list_steps(job_id: str, use: Use, reply: Response, cursor: Cursor = None) -> Response:
    """All steps, or those after the step whose number is `cursor`."""
    steps = use.jobs.steps(await use.jobs.get(job_id), after=int(cursor or 0))
    first = await anext(steps, None)  # while a failure can still be a 503

    # Streamed, since a long job's steps could take more memory than the API has.
    async def whole_page() -> AsyncIterator[str]:
        yield '{"items":[' + (first.model_dump_json() if first else "")
        async for step in steps:
            yield "," + step.model_dump_json()
        yield '],"next_cursor":null}'

    return StreamingResponse(whole_page(), headers=reply.headers, media_type="application/json")


@routes.get("/{job_id}/files/{name:path}", "read", response_class=Response)
async def download(job_id: str, name: str, use: Use) -> Response:
    """One of the job's `artifacts`. It is always a download, whatever it holds."""
    job = await use.jobs.get(job_id)
    path = file_path(job.id, job.attempt, name)
    content = await use.blobs.get(path, if_missing=f"The job has no file named {name}.")
    disposition = f"attachment; filename*=UTF-8''{quote(name.rpartition('/')[2], safe='')}"
    headers = {"Content-Disposition": disposition, **INERT}
    return Response(content, media_type="application/octet-stream", headers=headers)
