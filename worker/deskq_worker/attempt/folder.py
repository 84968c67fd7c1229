"""A job's own folder on the worker. Nothing is read from outside it, by name or by link."""

import asyncio
import os
import shutil
import stat
import sys
from collections.abc import Awaitable, Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from wcmatch.glob import FORCEUNIX, GLOBSTAR, globfilter

from deskq_schemas import limits
from deskq_schemas.base import RelativePath, storable
from deskq_schemas.errors import DeskqError
from deskq_worker.attempt import downloads
from deskq_worker.attempt.leftovers import keep
from deskq_worker.desktop.hosting.scratch import Scratch

_FILE_NAME: TypeAdapter[str] = TypeAdapter(RelativePath)
_MOST_LISTED = 20


class Unreadable(DeskqError):
    pass


class JobFolder:
    def __init__(self, scratch: Scratch, owner: str | None = None) -> None:
        self._scratch = scratch
        self.path = scratch.path
        self._owner = owner
        self._downloads = downloads.Downloads(self.path)
        self._stored: dict[str, int] = {}
        """The files that the API has too, with the time of change that they had then."""

    async def place(self, names: Collection[str], fetch: Callable[[str], Awaitable[bytes]]) -> None:
        """They are laid out elsewhere, since an earlier job's programs could plant links here."""
        staging = Scratch.create("job")
        try:
            for name in names:
                (path := staging.path / name).parent.mkdir(parents=True, exist_ok=True)
                await asyncio.to_thread(path.write_bytes, await fetch(name))
            if self._owner:
                for path in (*staging.path.rglob("*"), self.path):
                    shutil.chown(path, self._owner)
            for entry in staging.path.iterdir():
                entry.replace(self.path / entry.name)
        finally:
            staging.remove()
        for name in names:
            self.note_stored(name)

    def note_stored(self, name: str) -> None:
        self._stored[name] = self._changed_at(name)

    def _changed_at(self, name: str) -> int:
        with suppress(OSError):
            return (self.path / name).lstat().st_mtime_ns
        return 0

    def find(self, pattern: str) -> dict[str, str]:
        """The paths that match, by the names under which they do. A download also matches as if
        it lay in the folder itself. `*` stays in one folder and `**` goes into any."""
        paths = self._visible()
        by_name = {path.removeprefix(f"{downloads.FOLDER}/"): path for path in paths}
        by_name |= {path: path for path in paths}
        if pattern in by_name:  # though it may hold a bracket
            return {pattern: by_name[pattern]}
        found = {path: path for path in _matching(paths, pattern)}
        shortened = (name for name in _matching(by_name, pattern) if by_name[name] not in found)
        return found | {name: by_name[name] for name in shortened}

    def describe(self) -> str:
        paths = self._visible()
        more = f" and {len(paths) - _MOST_LISTED} more" if len(paths) > _MOST_LISTED else ""
        listed = storable(", ".join(paths[:_MOST_LISTED]))
        return f"It holds: {listed}{more}." if paths else "It is empty."

    async def await_downloads(self) -> list[str]:
        return await self._downloads.wait()

    def unfinished_downloads(self) -> list[str]:
        return sorted(self._downloads.parts().keys() & self._visible())

    def _visible(self) -> list[str]:
        names = []
        for folder, folders, files in os.walk(self.path):  # which follows no link
            folders[:] = [name for name in folders if not name.startswith(".")]
            here = Path(folder).relative_to(self.path)
            names += [(here / name).as_posix() for name in files if not name.startswith(".")]
        return sorted(names)

    def read(self, name: str) -> bytes:
        flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
        try:
            _FILE_NAME.validate_python(name)
            if name in self._downloads.parts():
                raise Unreadable("its download had not finished")
            with os.fdopen(os.open(self.path / name, flags), "rb") as file:
                # Ask what was opened, as the name can be made to point elsewhere at any moment.
                opened = f"/proc/self/fd/{file.fileno()}" if sys.platform == "linux" else name
                facts = os.fstat(file.fileno())
                if not (self.path / opened).resolve().is_relative_to(self.path):
                    raise Unreadable("it is a link out of the job's folder")
                if not stat.S_ISREG(facts.st_mode) or facts.st_nlink > 1:
                    raise Unreadable("it is not a plain file")
                if facts.st_size > limits.FILE_BYTES:
                    raise Unreadable(f"it is larger than {limits.FILE_BYTES // limits.MIB} MiB")
                return file.read(limits.FILE_BYTES)
        except ValidationError:
            raise Unreadable("its name cannot be stored") from None
        except OSError as error:
            raise Unreadable(str(error.strerror).lower()) from None

    def put_away(self, leftovers: Path, is_reused: bool = False) -> None:
        """Remove its files, unless they hold work that is stored nowhere else."""
        has_work = any(self._stored.get(name) != self._changed_at(name) for name in self._visible())
        scratch = self._scratch.vacated() if is_reused else self._scratch
        if has_work:
            keep(scratch, leftovers)
        else:
            scratch.remove()


def _matching(names: Iterable[str], pattern: str) -> list[str]:
    return globfilter(list(names), pattern, flags=GLOBSTAR | FORCEUNIX)
