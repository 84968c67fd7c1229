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
        self.path = lock_file.with_name(lock_file.name.partition(".")[0])
        self._label_file = self.path.with_suffix(".label")
        self._lock_file = lock_file
        self._lock = FileLock(lock_file, mode=0o600, thread_local=False)
        self._lock.acquire(blocking=False)

    @classmethod
    def create(cls, kind: Kind) -> Self:
        scratch = cls(Path(f"{prefix_of(kind)}{secrets.token_hex(5)}.lock"))
        scratch.path.mkdir(mode=0o700)  # only now, so that it is never seen unlocked
        return scratch

    @classmethod
    def abandoned(cls, kind: Kind) -> Iterator[Self]:
        """Those that this user's workers have left. Each is the caller's to remove or abandon."""
        for lock_file in _temporary_folder().glob(f"deskq-{kind}-*.lock"):
            folder = lock_file.with_name(lock_file.name.partition(".")[0])
            with suppress(OSError):
                if _is_ours(lock_file.lstat()) and folder.is_dir() and not folder.is_symlink():
                    yield cls(lock_file)

    @property
    def label(self) -> str:
        """Its name among the leftovers, should it end up there."""
        with suppress(OSError):
            if _is_ours(self._label_file.lstat()):
                return self._label_file.read_text()
        return self._lock_file.stem

    @label.setter
    def label(self, label: str) -> None:
        self._label_file.unlink(missing_ok=True)
        with self._label_file.open("x") as file:
            file.write(label)

    def vacated(self) -> Self:
        """Another, to which all that this one holds has been moved."""
        other = self.create("job")
        other.label = self.label
        for entry in self.path.glob("*"):
            with suppress(OSError):  # a program that still runs may have just removed it
                entry.rename(other.path / entry.name)
        return other

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self.abandon()
        if not self.path.exists():  # or else a later worker tries again
            with suppress(OSError):
                self._label_file.unlink(missing_ok=True)
                self._lock_file.unlink()

    def abandon(self) -> None:
        """Leave it to whichever worker next tidies up."""
        self._lock.release()


def prefix_of(kind: Kind) -> Path:
    """With which the path of each begins."""
    return _temporary_folder() / f"deskq-{kind}-"


def _temporary_folder() -> Path:
    return Path(tempfile.gettempdir()).resolve()


def _is_ours(file: os.stat_result) -> bool:
    """Anyone can put a file in the temporary folder, except on Windows."""
    return sys.platform == "win32" or file.st_uid == os.geteuid()
