"""The two kinds of place where a worker can work. This machine's own desktop is here."""

import asyncio
import hashlib
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from deskq_schemas.errors import DeskqError
from deskq_worker.desktop.hosting import accessibility
from deskq_worker.desktop.hosting.apps import Launch
from deskq_worker.desktop.hosting.fence import Sites
from deskq_worker.desktop.hosting.preferences import libreoffice
from deskq_worker.desktop.hosting.preferences.seeding import (
    program_of,
    with_preferences,
    without_sandbox,
)
from deskq_worker.desktop.hosting.programs import session_environment, spawn, split_command
from deskq_worker.desktop.hosting.scratch import Scratch
from deskq_worker.desktop.protocol import DesktopError

_RESET_SECONDS = 120
_NO_PROFILES = "A real desktop's browser has its own sign-ins, and takes no profile."


class DesktopInUse(DeskqError):
    pass


class Display(Protocol):
    is_read: bool
    is_confined: bool
    keep: bool
    """Whether it is a virtual one that serves job after job."""

    async def open(self, expected: Sequence[Launch] = ()) -> dict[str, str]:
        """Make it ready for a job, and return the environment that reaches it. The apps that
        the job is expected to launch may be loaded, but show nothing."""

    def successor(self) -> "Display | None":
        """Another for the next job, if there can be two at once."""

    async def close(self) -> None: ...

    def job_folder(self) -> Scratch:
        """The next job's, in which programs work. A desktop that is kept has only the one."""

    async def keep_to(self, sites: Sites) -> bool:
        """Before the job's first launch. Says whether browsers will be kept to them."""

    async def launch(self, launch: Launch) -> int | None:
        """Gives the id of the process, if one was started."""

    async def load_profile(self, content: bytes) -> None: ...

    async def take_profile(self) -> bytes: ...

    async def clean(self) -> bool:
        """Undo the last job, and say whether it has to be closed and opened for that."""


class RealDisplay:
    keep = is_confined = False

    def __init__(self, reset_command: str | None, preferences: Path, is_read: bool = True) -> None:
        self._reset_command = split_command(reset_command or "")
        self._preferences = preferences.absolute()
        self._is_dirty = False
        self._folder = Path()
        self.is_read = is_read and sys.platform == "linux"
        self._environment = session_environment() | (accessibility.READABLE if self.is_read else {})
        name = _display_name()
        digest = hashlib.sha256(name.encode()).hexdigest()[:16]
        # Not in the data folder: two workers with different settings still share one mouse.
        self._lock = FileLock(Path(tempfile.gettempdir(), f"deskq-{digest}.lock"), mode=0o666)
        try:
            self._lock.acquire(blocking=False)
        except (Timeout, PermissionError):
            raise DesktopInUse(f"Another worker is already using the desktop {name}.") from None

    async def open(self, expected: Sequence[Launch] = ()) -> dict[str, str]:
        if self._is_dirty:
            await self._reset()
            self._is_dirty = False
        return self._environment

    def successor(self) -> None:
        return None

    async def close(self) -> None:
        pass

    def job_folder(self) -> Scratch:
        self._folder = (scratch := Scratch.create("job")).path
        return scratch

    async def keep_to(self, sites: Sites) -> bool:
        """A person's browser is theirs, and may be running already."""
        return False

    async def launch(self, launch: Launch) -> int:
        is_root = sys.platform == "linux" and os.geteuid() == 0
        command = without_sandbox(launch.command) if is_root else launch.command
        # A person's browser stays as it is, with their sign-ins, and so do their own commands.
        if launch.is_built_in and libreoffice.PROGRAM.fullmatch(program_of(command)):
            libreoffice.seed(self._preferences)
            command = with_preferences(command, self._preferences)
        if self.is_read:
            command = accessibility.readable(command)
        return (await spawn(command, self._environment, cwd=self._folder)).pid

    async def load_profile(self, content: bytes) -> None:
        raise DesktopError(_NO_PROFILES)

    async def take_profile(self) -> bytes:
        raise DesktopError(_NO_PROFILES)

    async def clean(self) -> bool:
        self._is_dirty = bool(self._reset_command)
        return self._is_dirty

    async def _reset(self) -> None:
        try:
            reset = await spawn(self._reset_command, self._environment)
        except OSError as error:
            raise DesktopError(f"The reset command cannot be run: {error}") from error
        try:
            status = await asyncio.wait_for(reset.wait(), _RESET_SECONDS)
        except TimeoutError:
            reset.kill()
            raise DesktopError(f"The reset command took over {_RESET_SECONDS} seconds.") from None
        if status:
            raise DesktopError(f"The reset command ended with status {status}.")


def _display_name() -> str:
    if sys.platform in ("win32", "darwin"):
        return f"of {Path.home().name}"
    way_out = "or start the worker with --virtual 1280x800 for a desktop of its own."
    display = os.environ.get("DISPLAY")
    if os.environ.get("XDG_SESSION_TYPE") == "wayland" or os.environ.get("WAYLAND_DISPLAY"):
        raise DeskqError(f"deskq cannot see or control a Wayland session. Log in to X11, {way_out}")
    if not display:
        raise DeskqError(f"There is no display. Set DISPLAY, {way_out}")
    host, _, number = display.rpartition(":")
    return f"{host.removesuffix('unix')}:{number.partition('.')[0]}"
