"""Makes an ended job cheap to keep: its steps leave Redis, its ending is packed, and later all its
pictures go but its evidence."""

import asyncio
import io
import zlib
from contextlib import suppress

from PIL import Image

from deskq_api.errors import NotFound
from deskq_api.files.blobs import screenshot_path, steps_path
from deskq_api.jobs.endings import ending_of, pack
from deskq_api.jobs.pictures import format_of, last_screen_path
from deskq_api.redis.database import key
from deskq_api.services import Services
from deskq_schemas.job import Job

_ARCHIVE_AFTER_SECONDS = 10  # in which whoever has waited for a job reads its steps


async def archive_steps(use: Services, after_seconds: float = _ARCHIVE_AFTER_SECONDS) -> None:
    while jobs := await use.database.run("list_to_archive", after_ms=after_seconds * 1000):
        for fields in jobs:
            job_id = fields["id"]
            if steps := await use.database.redis.lrange(key("steps", job_id), 0, -1):
                await use.blobs.put(steps_path(job_id), zlib.compress("\n".join(steps).encode()))
            packed = pack(ending_of(fields), fields["spec"])
            if not await use.database.run("archive", id=job_id, packed_ending=packed):
                await use.blobs.remove_all_of(job_id)  # it was removed meanwhile


async def thin_pictures(use: Services) -> None:
    after_ms = use.settings.keep_pictures_seconds * 1000
    if use.settings.keep_seconds * 1000 <= after_ms:
        return
    while ids := await use.database.run("list_to_thin", after_ms=after_ms):
        for job_id in ids:
            with suppress(NotFound):
                await _keep_only_evidence(use, await use.jobs.get(job_id))
            await use.database.run("note_thinned", id=job_id)


async def _keep_only_evidence(use: Services, job: Job) -> None:
    evidence = {
        screenshot_path(job.id, step.attempt, f"{step.number}{moment}")
        async for step in use.jobs.steps(job)
        if step.is_evidence
        for moment in ("", "-after")
    }
    paths = [path for path in await use.blobs.paths_in(job.id) if "/screenshots/" in path]
    if job.acted and not evidence:  # it is not known which step sent, as where there is no tree
        evidence.update(paths)
    evidence.add(last_screen_path(job, paths))
    for path in paths:
        if path not in evidence:
            await use.blobs.remove(path)
        elif format_of(image := await use.blobs.get(path, "")) == "png":
            await use.blobs.put(path, await asyncio.to_thread(_smaller, image))


def _smaller(png: bytes) -> bytes:
    """With the very same pixels."""
    with suppress(OSError, ValueError, Image.DecompressionBombError):
        Image.open(io.BytesIO(png), formats=["PNG"]).save(
            webp := io.BytesIO(), "WEBP", lossless=True
        )
        return min(png, webp.getvalue(), key=len)
    return png
