import asyncio
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import Body
from pydantic import SkipValidation

from deskq_api.auth.access import Routes
from deskq_api.http.errors import validated
from deskq_api.http.parameters import By, Caller, Cursor, IdempotencyKey, Limit, Once, Use, Wait
from deskq_api.jobs import submission
from deskq_api.upkeep.sweep import remove_old
from deskq_schemas.base import Page
from deskq_schemas.batch import Batch, BatchPreview, BatchRequest, BatchResume, BatchRetry
from deskq_schemas.job import Job

routes = Routes("/v1/batches", tag="batches")


@routes.post("", "submit", status_code=202)
async def submit_batch(
    body: Annotated[SkipValidation[BatchRequest], Body()],
    use: Use,
    caller: Caller,
    idempotency_key: IdempotencyKey,
) -> Batch:
    """Accepted whole or refused whole."""
    request = await asyncio.to_thread(validated, BatchRequest, body)
    return await submission.submit_batch(use, caller, request, idempotency_key)


@routes.post("/preview", "submit")
async def preview_batch(
    body: Annotated[SkipValidation[BatchRequest], Body()], use: Use, caller: Caller
) -> BatchPreview:
    """What submitting it would do. Nothing is stored."""
    request = await asyncio.to_thread(validated, BatchRequest, body)
    return await submission.preview_batch(use, caller, request)


@routes.get("", "read")
async def list_batches(
    use: Use, caller: Caller, limit: Limit = 100, cursor: Cursor = None
) -> Page[Batch]:
    """Newest first."""
    return await caller.page(partial(use.batches.page, limit), caller.has_batch, cursor)


@routes.delete("/{batch_id}", "admin", status_code=204)
async def delete_batch(batch_id: str, use: Use, by: By) -> None:
    """With its jobs, their screenshots and files, and any recipe that has learned from them. It
    must have ended. Its keys stay."""
    await use.batches.delete(batch_id, by)
    with suppress(TimeoutError):  # the upkeep finishes a large one
        await asyncio.wait_for(remove_old(use), 5)


@routes.get("/{batch_id}", "read")
async def get_batch(batch_id: str, use: Use, wait: Wait = 0) -> Batch:
    """With `wait`, the reply is held until the batch ends, or is paused with no job running."""
    batch = await use.changes.until(
        batch_id, wait, lambda: use.batches.get(batch_id), lambda batch: batch.is_at_rest
    )
    return await use.hints.added_to_batch(batch)


@routes.get("/{batch_id}/results", "read")
async def list_results(
    batch_id: str,
    use: Use,
    caller: Caller,
    limit: Limit = 100,
    cursor: Cursor = None,
    wait: Wait = 0,
) -> Page[Job]:
    """Its jobs in the order in which they end, without those that have been retried.

    `next_cursor` is null once there are no more, and the batch has ended or is at a pause.
    """
    start = int(cursor or 0)
    batch, jobs, has_more = await use.changes.until(
        batch_id,
        wait,
        lambda: use.batches.results(batch_id, start, limit),
        lambda found: bool(found[1]) or found[0].is_at_rest,
    )
    is_last = batch.is_at_rest and len(jobs) < limit and not has_more
    return Page(
        items=[
            await caller.veiled(job)
            for job in jobs
            if job.already or not (job.retried_by or job.withdrawn)
        ],
        next_cursor=None if is_last else str(start + len(jobs)),
    )


@routes.post("/{batch_id}/pause", "submit")
async def pause_batch(batch_id: str, use: Use) -> Batch:
    """Jobs that are running go on; no other starts."""
    return await use.batches.steer(batch_id, "pause")


@routes.post("/{batch_id}/resume", "submit")
async def resume_batch(batch_id: str, use: Use, request: BatchResume | None = None) -> Batch:
    return await use.batches.steer(batch_id, "resume", max_cost=request and request.max_cost)


@routes.post("/{batch_id}/cancel", "submit")
async def cancel_batch(batch_id: str, use: Use, by: By) -> Batch:
    return await use.batches.steer(batch_id, "cancel", by=by)


@routes.post("/{batch_id}/retry", "submit", status_code=202)
async def retry_batch(
    batch_id: str,
    use: Use,
    caller: Caller,
    once: Once,
    request: BatchRetry | None = None,
    include_acted: bool = False,
) -> Batch:
    """A new job takes the row of each failed one whose effect is `none`, and of each that has been
    settled so. `include_acted` adds the failed ones that are in doubt."""
    include_acted = include_acted or bool(request and request.include_acted)
    await caller.require(await use.batches.places(batch_id))
    return await use.batches.steer(
        batch_id, "retry", include_acted=include_acted, once=once, by=caller.key.name
    )
