"""Files that a job made and did not collect. Nothing else has them, so they stay a while."""

import asyncio
import logging
import os
import secrets
import shutil
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from deskq_worker.desktop.hosting.remains import remove_abandoned_desktops
from deskq_worker.desktop.hosting.scratch import Scratch

log = logging.getLogger(__name__)

_ASKED_AT_ONCE = 1_000


def keep(folder: Scratch, leftovers: Path) -> None:
    """A folder that cannot be moved stays whole where it is, until the next tidying."""
    place = leftovers / folder.label
    try:
        leftovers.mkdir(mode=0o700, parents=True, exist_ok=True)
        if place.exists():  # from a worker that died in the middle of this
            place = leftovers / f"{folder.label}.{secrets.token_hex(3)}"
        _move(folder.path, place)
        os.utime(place)
    except OSError as error:
        log.warning("Files that a job did not collect stay in %s for now: %s", folder.path, error)
        folder.abandon()
    else:
        log.info("Files that the job did not collect are in %s", place)
        folder.remove()


def tidy_up(leftovers: Path, keep_seconds: float) -> None:
    """Clear away what this machine's dead workers left, and leftovers that have had their time."""
    remove_abandoned_desktops()  # first, as their programs may still write to a job's folder
    for folder in Scratch.abandoned("job"):
        if any(folder.path.glob("[!.]*")):
            keep(folder, leftovers)
        else:
            folder.remove()
    for kept in leftovers.glob("*"):
        with suppress(OSError):
            if time.time() - kept.stat().st_mtime > keep_seconds:
                shutil.rmtree(kept)


async def remove_deleted(
    leftovers: Path, which_are: Callable[[list[str]], Awaitable[list[str]]]
) -> None:
    ids = sorted({kept.name.partition(".")[0] for kept in leftovers.glob("job_*")})
    for start in range(0, len(ids), _ASKED_AT_ONCE):
        for job_id in await which_are(ids[start : start + _ASKED_AT_ONCE]):
            for kept in leftovers.glob(f"{job_id}.*"):
                await asyncio.to_thread(shutil.rmtree, kept, ignore_errors=True)


def _move(folder: Path, place: Path) -> None:
    with suppress(OSError):  # it fails from one disk to another
        folder.rename(place)
        return
    try:
        shutil.copytree(folder, place, symlinks=True, copy_function=_copy_if_plain)
    except OSError:
        shutil.rmtree(place, ignore_errors=True)
        raise


def _copy_if_plain(source: str, target: str) -> None:
    """A pipe or a socket holds nothing, and cannot be copied."""
    if Path(source).is_file():
        shutil.copy2(source, target, follow_symlinks=False)
