"""What browsers download into a job's folder, and whether they have finished."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

FOLDER = "Downloads"
STALL_SECONDS = 60
_PART_SUFFIXES = (".crdownload", ".part")
_CHROMIUMS_DRAFT = ".org.chromium.", ".com.google.Chrome."  # until it has chosen a name
_POLL_SECONDS = 0.1


class Downloads:
    def __init__(self, job_folder: Path) -> None:
        self._folder = job_folder / FOLDER
        self._given_up: set[str] = set()

    def parts(self) -> dict[str, int]:
        """The files of unfinished downloads, with their sizes."""
        sizes = {}
        for path in self._folder.glob("*"):
            with suppress(OSError):  # a part is renamed when it is complete
                sizes[path.name] = path.lstat().st_size
        parts = [n for n in sizes if n.endswith(_PART_SUFFIXES) or n.startswith(_CHROMIUMS_DRAFT)]
        # Firefox keeps the final name with an empty file meanwhile.
        stems = {name.partition(".")[0] for name in parts if name.endswith(".part")}
        parts += [name for name in sizes if not sizes[name] and name.partition(".")[0] in stems]
        return {f"{FOLDER}/{name}": sizes[name] for name in parts}

    async def wait(self) -> list[str]:
        """Until all have finished or stalled. Returns those that stalled, each only once."""
        sizes: dict[str, int] = {}
        while parts := {n: size for n, size in self.parts().items() if n not in self._given_up}:
            if parts != sizes:
                sizes, give_up_at = parts, time.monotonic() + STALL_SECONDS
            elif time.monotonic() > give_up_at:
                self._given_up.update(parts)
                break
            await asyncio.sleep(_POLL_SECONDS)
        return list(parts)
