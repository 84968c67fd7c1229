"""Temporary folders that can be told from those of a worker that has died.

Each has a lock file beside it, which the system unlocks however its holder ends. A process id
would not do: it is used again, and means nothing in another container.
"""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock

Kind = Literal["job", "desktop"]


class Scratch:
    def __init__(self, lock_file: Path) -> None:
        """Raises `OSError` if a living worker has it."""
        name, _, self.label = lock_file.stem.partition(".")
        self.path = lock_file.with_name(name)
        self._lock_file = lock_file
        self._lock = FileLock(lock_file, mode=0o600, thread_local=False)
        self._lock.acquire(blocking=False)

    @classmethod
    def create(cls, kind: Kind, label: str = "in-use") -> Self:
        scratch = cls(_temporary_folder() / f"deskq-{kind}-{secrets.token_hex(5)}.{label}.lock")
        scratch.path.mkdir(mode=0o700)  # only now, so that it is never seen unlocked
        return scratch

    @classmethod
    def abandoned(cls, kind: Kind) -> Iterator[Self]:
        """Those that this user's workers have left. Each is the caller's to remove or abandon."""
        for lock_file in _temporary_folder().glob(f"deskq-{kind}-*.*.lock"):
            folder = lock_file.with_name(lock_file.name.partition(".")[0])
            with suppress(OSError):
                if _is_ours(lock_file.lstat()) and folder.is_dir() and not folder.is_symlink():
                    yield cls(lock_file)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self.abandon()
        if not self.path.exists():  # or else a later worker tries again
            with suppress(OSError):
                self._lock_file.unlink()

    def abandon(self) -> None:
        """Leave it to whichever worker next tidies up."""
        self._lock.release()


def _temporary_folder() -> Path:
    return Path(tempfile.gettempdir()).resolve()


def _is_ours(file: os.stat_result) -> bool:
    """Anyone can put a file in the temporary folder, except on Windows."""
    return sys.platform == "win32" or file.st_uid == os.geteuid()
