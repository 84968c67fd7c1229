"""Finds a job's screenshots among the blobs."""

import re
from collections.abc import Collection

from deskq_api.errors import NotFound
from deskq_api.files.blobs import screenshot_path
from deskq_api.services import Services
from deskq_schemas.job import Job

_SIGNATURES = {b"\xff\xd8": "jpeg", b"RI": "webp"}
_OF_A_STEP = re.compile(r".*/attempts/(\d+)/screenshots/(\d+)(-after)?")
_NO_LAST = "The job's last screen is kept when it ends, and there is none yet."


def format_of(image: bytes) -> str:
    return _SIGNATURES.get(image[:2], "png")


async def step_picture(use: Services, job: Job, number: int, after: bool = False) -> bytes:
    missing = f"There is no such screenshot for step {number}, or it is yet to come or has gone."
    if not 1 <= number <= job.step_count:
        raise NotFound(missing)
    attempt = await use.jobs.attempt_of_step(job, number)
    return await use.blobs.get(
        screenshot_path(job.id, attempt, f"{number}{'-after' * after}"), missing
    )


async def last_screen(use: Services, job: Job) -> bytes:
    try:
        return await use.blobs.get(screenshot_path(job.id, job.attempt, "last"), _NO_LAST)
    except NotFound:
        paths = await use.blobs.paths_in(job.id) if job.ended else ()
        return await use.blobs.get(last_screen_path(job, paths), _NO_LAST)


def last_screen_path(job: Job, paths: Collection[str]) -> str:
    """Of a job whose worker was lost, that is the last one that has arrived."""
    own, found = screenshot_path(job.id, job.attempt, "last"), map(_OF_A_STEP.fullmatch, paths)
    places = [(int(each[1]), int(each[2]), bool(each[3]), each[0]) for each in found if each]
    return own if own in paths or not places else max(places)[-1]
