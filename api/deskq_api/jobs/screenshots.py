from typing import Annotated

from fastapi import Query, Response

from deskq_api.auth.access import Routes
from deskq_api.errors import NotFound
from deskq_api.files.blobs import INERT, screenshot_path
from deskq_api.http.parameters import Use
from deskq_api.services import Services

routes = Routes("/v1/jobs", tag="jobs")

_SIGNATURES = {b"\xff\xd8": "image/jpeg", b"RI": "image/webp"}

MayBeMissing = Annotated[bool, Query(description="Answer 204, not 404, if there is none.")]


@routes.get("/{job_id}/steps/{number}/screenshot", "read", response_class=Response)
async def step_screenshot(
    job_id: str, number: int, use: Use, optional: MayBeMissing = False
) -> Response:
    """What the model saw when it chose this step."""
    return await _screenshot(use, job_id, number, optional)


@routes.get("/{job_id}/screenshot", "read", response_class=Response)
async def last_screenshot(job_id: str, use: Use, optional: MayBeMissing = False) -> Response:
    """The screen as the job left it."""
    return await _screenshot(use, job_id, None, optional)


async def _screenshot(use: Services, job_id: str, step: int | None, optional: bool) -> Response:
    missing = f"There is no screenshot for step {step}, or it has not arrived yet."
    if step is None:
        missing = "The job's last screen is kept when it ends, and there is none yet."
    try:
        job = await use.jobs.get(job_id)
        if step is not None and not 1 <= step <= job.step_count:
            raise NotFound(missing)
        taken_by = await use.jobs.attempt_of_step(job, step) if step else job.attempt
        image = await use.blobs.get(screenshot_path(job.id, taken_by, step or "last"), missing)
    except NotFound:
        if optional:
            return Response(status_code=204, headers=INERT)
        raise
    return Response(image, media_type=_SIGNATURES.get(image[:2], "image/png"), headers=INERT)
