import asyncio
from typing import Annotated

from fastapi import Body
from pydantic import SkipValidation

from deskq_api.accounts.reconciling import Row, reconcile
from deskq_api.accounts.store import as_read, effect_of
from deskq_api.auth.access import Routes
from deskq_api.errors import Conflict
from deskq_api.http.errors import validated
from deskq_api.http.parameters import By, Caller, Use
from deskq_schemas.batch import Batch
from deskq_schemas.job import Job
from deskq_schemas.settling import BatchResolution, ReconcileRequest, Reconciliation, Resolution

routes = Routes("/v1", tag="accounts")


@routes.post("/jobs/{job_id}/resolve", "submit")
async def resolve_job(job_id: str, word: Resolution, use: Use, by: By) -> Job:
    """Say whether an ended job's work is in the application. If it is not, its key is freed."""
    return await use.accounts.resolve(job_id, word, by)


@routes.post("/batches/{batch_id}/resolve", "submit")
async def resolve_batch(batch_id: str, word: BatchResolution, use: Use, caller: Caller) -> Batch:
    """The same for each of its rows that is in doubt."""
    verdict = {"effect": effect_of(word.done)} | word.model_dump(
        include={"note"}, exclude_none=True
    )
    rows = [
        as_read(job) | verdict
        async for jobs in use.jobs.pages(batch=batch_id, effect="in_doubt")
        for job in jobs
        if word.error in (None, job.error and job.error.code) and await caller.has_job(job)
    ]
    await use.accounts.settle_rows(batch_id, rows, "person", caller.key.name)
    return await use.batches.get(batch_id)


@routes.post("/batches/{batch_id}/reconcile", "submit")
async def reconcile_batch(
    batch_id: str,
    body: Annotated[SkipValidation[ReconcileRequest], Body()],
    use: Use,
    caller: Caller,
) -> Reconciliation:
    """Compare its rows with the application's own records, and set each one's `effect`."""
    request = await asyncio.to_thread(validated, ReconcileRequest, body)
    if not (await use.batches.get(batch_id)).ended:
        raise Conflict("The batch has not ended, so any export of it is out of date.")
    rows = [
        Row.of(job, request, is_in_reach=await caller.has_job(job))
        async for jobs in use.jobs.pages(batch=batch_id, as_submitted=True)
        for job in jobs
    ]
    found, settlements = await asyncio.to_thread(reconcile, rows, request)
    await use.accounts.settle_rows(batch_id, settlements, "reconciliation", caller.key.name)
    return found
