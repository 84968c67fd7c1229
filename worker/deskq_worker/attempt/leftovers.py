"""Files that a job made and did not collect. Nothing else has them, so they stay a while."""

import logging
import os
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

from deskq_worker.desktop.hosting.remains import remove_abandoned_desktops
from deskq_worker.desktop.hosting.scratch import Scratch

log = logging.getLogger(__name__)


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
