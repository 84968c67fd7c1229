from urllib.parse import quote

from fastapi import APIRouter, Response

from deskq_api.blobs import INERT, file_path
from deskq_api.intake import Intake
from deskq_api.parameters import Cursor, IdempotencyKey, Limit, Wait, digest, idempotency
from deskq_api.services import Use
from deskq_schemas.base import Page
from deskq_schemas.decision import Decision
from deskq_schemas.job import ErrorCode, Job, JobRequest, Status
from deskq_schemas.step import Step

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


@router.post("", status_code=202)
async def submit(request: JobRequest, use: Use, idempotency_key: IdempotencyKey = None) -> Job:
    intake = Intake(use)
    spec = intake.spec(request)
    await intake.store_images()
    job = await use.jobs.submit(spec, idempotency(idempotency_key, request, use.vault))
    return await use.hints.added_to(job)


@router.get("")
async def list_jobs(
    use: Use,
    status: Status | None = None,
    batch: str | None = None,
    error: ErrorCode | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Job]:
    """Newest first, or a batch's in the order of its rows."""
    page = await use.jobs.page(limit, cursor, status, batch, error)
    return page.model_copy(update={"items": [await use.hints.added_to(job) for job in page.items]})


@router.get("/{job_id}")
async def get_job(job_id: str, use: Use, wait: Wait = 0) -> Job:
    """With `wait`, the reply is held until the job ends or needs a person."""
    job = await use.changes.until(
        job_id, wait, lambda: use.jobs.get(job_id), lambda job: job.is_at_rest
    )
    return await use.hints.added_to(job)


@router.post("/{job_id}/cancel")
async def cancel(job_id: str, use: Use) -> Job:
    """A running job has `cancel_requested` at once, and is `cancelled` when its worker stops."""
    return await use.jobs.cancel(job_id)


@router.post("/{job_id}/decision")
async def decide(
    job_id: str, decision: Decision, use: Use, idempotency_key: IdempotencyKey = None
) -> Job:
    """409 unless `step` is the one that waits."""
    once = digest(idempotency_key and idempotency_key + decision.model_dump_json())
    return await use.jobs.decide(job_id, decision, once)


@router.post("/{job_id}/retry", status_code=202)
async def retry(job_id: str, use: Use) -> Job:
    """Run an ended job again as a new one. Asking again returns the same new job."""
    return await use.hints.added_to(await use.jobs.retry(job_id))


@router.get("/{job_id}/steps")
async def list_steps(job_id: str, use: Use, cursor: Cursor = None) -> Page[Step]:
    """All steps, or those after the step whose number is `cursor`."""
    return Page(items=await use.jobs.steps(await use.jobs.get(job_id), after=int(cursor or 0)))


@router.get("/{job_id}/files/{name:path}", response_class=Response)
async def download(job_id: str, name: str, use: Use) -> Response:
    """One of the job's `artifacts`. It is always a download, whatever it holds."""
    job = await use.jobs.get(job_id)
    paths = (file_path(job.id, attempt, name) for attempt in (job.attempt, None))
    content = await use.blobs.get(*paths, if_missing=f"The job has no file named {name}.")
    disposition = f"attachment; filename*=UTF-8''{quote(name.rpartition('/')[2], safe='')}"
    headers = {"Content-Disposition": disposition, **INERT}
    return Response(content, media_type="application/octet-stream", headers=headers)
