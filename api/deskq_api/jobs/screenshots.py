from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Query, Response

from deskq_api.auth.access import Routes
from deskq_api.errors import NotFound
from deskq_api.files.blobs import INERT
from deskq_api.http.parameters import Use
from deskq_api.jobs.pictures import format_of, last_screen, step_picture
from deskq_api.services import Services
from deskq_schemas.job import Job

routes = Routes("/v1/jobs", tag="jobs")

MayBeMissing = Annotated[bool, Query(description="Answer 204, not 404, if there is none.")]


@routes.get("/{job_id}/steps/{number}/screenshot", "read", response_class=Response)
async def step_screenshot(
    job_id: str, number: int, use: Use, after: bool = False, optional: MayBeMissing = False
) -> Response:
    """What the model saw when it chose this step. For a step that has `sent` something, it is the
    screen just before, or with `after`, the application's answer."""
    return await _reply(use, job_id, lambda job: step_picture(use, job, number, after), optional)


@routes.get("/{job_id}/screenshot", "read", response_class=Response)
async def last_screenshot(job_id: str, use: Use, optional: MayBeMissing = False) -> Response:
    """The screen as the job left it."""
    return await _reply(use, job_id, lambda job: last_screen(use, job), optional)


async def _reply(
    use: Services, job_id: str, picture_of: Callable[[Job], Awaitable[bytes]], optional: bool
) -> Response:
    try:
        image = await picture_of(await use.jobs.get(job_id))
    except NotFound:
        if optional:
            return Response(status_code=204, headers=INERT)
        raise
    return Response(image, media_type=f"image/{format_of(image)}", headers=INERT)
