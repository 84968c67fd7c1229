"""Brings back the files that a job's `collect` asks for."""

import asyncio
import logging

from deskq_common.retrying import Away
from deskq_schemas import limits
from deskq_schemas.base import storable
from deskq_schemas.job import Artifact, Ending, Job
from deskq_schemas.protocol import ApiRefused
from deskq_worker.attempt.api import BlobsRefused
from deskq_worker.attempt.due_files import DueFiles
from deskq_worker.attempt.folder import JobFolder, Unreadable
from deskq_worker.attempt.lease import Lease

log = logging.getLogger(__name__)


async def with_collected(
    ending: Ending, job: Job, lease: Lease, folder: JobFolder, due: DueFiles
) -> Ending:
    if not job.collect:
        return ending
    paths, warnings = await asyncio.to_thread(_wanted, job.collect, folder)
    names, artifacts = sorted(paths), []
    for name in names[: limits.FILES_PER_JOB]:
        try:
            content = await asyncio.to_thread(folder.read, paths[name])
            artifacts.append(artifact := await _stored(name, content, job, lease, due))
        except (Unreadable, ApiRefused, OSError) as problem:
            log.warning("A file was not stored. %s", problem, extra={"job": job.id})
            artifacts.append(Artifact(name=storable(name), size=0, problem=str(problem)))
            continue
        if not artifact.is_due:  # or else it also stays among the leftovers
            folder.note_stored(paths[name])
    if more := names[limits.FILES_PER_JOB :]:
        excess = f"it is the first of {len(more)} files past the limit"
        artifacts.append(Artifact(name=storable(more[0]), size=0, problem=excess))
    warnings = [*ending.warnings, *warnings]
    return ending.model_copy(update={"artifacts": artifacts, "warnings": warnings})


async def _stored(name: str, content: bytes, job: Job, lease: Lease, due: DueFiles) -> Artifact:
    try:
        # Bounded, or a blob store that is down would keep the job from ending.
        await lease.put(f"files/{name}", content, patience=job.timeout_seconds)
    except (BlobsRefused, Away) as refusal:
        await asyncio.to_thread(due.add, lease, name, content)
        problem = f"Its worker has it, and will deliver it. {refusal}"
        return Artifact(name=name, size=len(content), problem=problem, is_due=True)
    return Artifact(name=name, size=len(content))


def _wanted(patterns: list[str], folder: JobFolder) -> tuple[dict[str, str], list[str]]:
    paths: dict[str, str] = {}
    warnings = []
    for pattern in patterns:
        if not (found := folder.find(pattern)):
            warnings.append(f"Nothing in the job's folder matches {pattern}. {folder.describe()}")
        paths |= found
    # A part may not have its final name yet, so no pattern can tell that it is wanted.
    parts = {path: path for path in folder.unfinished_downloads() if path not in paths.values()}
    return paths | parts, warnings
