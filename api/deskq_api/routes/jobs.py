from urllib.parse import quote

from fastapi import APIRouter, Response

from deskq_api.blobs import file_path, screenshot_path
from deskq_api.intake import Intake
from deskq_api.parameters import Cursor, IdempotencyKey, Limit, Wait, idempotency
from deskq_api.services import Use
from deskq_schemas.base import Page
from deskq_schemas.job import Job, JobRequest, Status
from deskq_schemas.step import Step
from deskq_store.errors import NotFound

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

_SIGNATURES = {b"\xff\xd8": "image/jpeg", b"RI": "image/webp"}
_INERT = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}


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
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Job]:
    """Newest first, or a batch's in the order of its rows."""
    page = await use.jobs.page(limit, cursor, status, batch)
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


@router.post("/{job_id}/retry", status_code=202)
async def retry(job_id: str, use: Use) -> Job:
    """Run an ended job again as a new one. Asking again returns the same new job."""
    return await use.hints.added_to(await use.jobs.retry(job_id))


@router.get("/{job_id}/steps")
async def list_steps(job_id: str, use: Use, cursor: Cursor = None) -> Page[Step]:
    """All steps, or those after the step whose number is `cursor`."""
    return Page(items=await use.jobs.steps(await use.jobs.get(job_id), after=int(cursor or 0)))


@router.get("/{job_id}/steps/{number}/screenshot", response_class=Response)
async def step_screenshot(job_id: str, number: int, use: Use) -> Response:
    """What the model saw when it chose this step."""
    job = await use.jobs.get(job_id)
    missing = f"There is no screenshot for step {number}, or it has not arrived yet."
    if not 1 <= number <= job.step_count:
        raise NotFound(missing)
    return image_response(await use.blobs.get(screenshot_path(job.id, number), missing))


@router.get("/{job_id}/screenshot", response_class=Response)
async def last_screenshot(job_id: str, use: Use) -> Response:
    """The screen as the job left it."""
    job = await use.jobs.get(job_id)
    missing = "The job's last screen is kept when it ends, and there is none yet."
    return image_response(await use.blobs.get(screenshot_path(job.id, "last"), missing))


@router.get("/{job_id}/files/{name:path}", response_class=Response)
async def download(job_id: str, name: str, use: Use) -> Response:
    """One of the job's `artifacts`. It is always a download, whatever it holds."""
    job = await use.jobs.get(job_id)
    content = await use.blobs.get(file_path(job.id, name), f"The job has no file named {name}.")
    disposition = f"attachment; filename*=UTF-8''{quote(name.rpartition('/')[2], safe='')}"
    headers = {"Content-Disposition": disposition, **_INERT}
    return Response(content, media_type="application/octet-stream", headers=headers)


def image_response(image: bytes) -> Response:
    return Response(image, media_type=_SIGNATURES.get(image[:2], "image/png"), headers=_INERT)
