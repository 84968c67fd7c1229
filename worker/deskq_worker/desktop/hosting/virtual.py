"""A private X server with a window manager, made anew for each job."""

import asyncio
import os
import pwd
import secrets
import shutil
import signal
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import PIPE
from typing import Any
from urllib.parse import quote

from deskq_schemas.errors import DeskqError
from deskq_worker.desktop.hosting import accessibility, browser_profile
from deskq_worker.desktop.hosting.apps import Launch
from deskq_worker.desktop.hosting.preferences import chromium
from deskq_worker.desktop.hosting.preferences.seeding import (
    preloading,
    program_of,
    seed,
    with_preferences,
)
from deskq_worker.desktop.hosting.programs import (
    regional_environment,
    require_programs,
    spawn,
    tethered,
)
from deskq_worker.desktop.hosting.remains import authority_in, kill_strays
from deskq_worker.desktop.hosting.scratch import Scratch
from deskq_worker.desktop.protocol import DesktopError

PROGRAMS = ("Xvfb", "openbox", "setpriv")
_STARTING_SECONDS = 20


@dataclass
class VirtualDisplay:
    size: tuple[int, int]
    user: str | None = None
    keep: bool = False
    has_spare: bool = False
    is_read: bool = True

    def __post_init__(self) -> None:
        require_programs(PROGRAMS)
        if self.is_read:
            accessibility.require_bus()
        if self.user:
            _require_power_over(self.user)
        self._folder: Scratch | None = None
        self._home = Path()
        self._environment: dict[str, str] = {}
        self._server: asyncio.subprocess.Process | None = None
        self._programs: list[asyncio.subprocess.Process] = []
        self._preloaded: list[tuple[str, ...]] = []
        """Until the first launch, after which a job may have changed anything."""

    def successor(self) -> "VirtualDisplay | None":
        return replace(self) if self.has_spare and not self.keep else None

    async def open(self, expected: Sequence[Launch] = ()) -> dict[str, str]:
        self._folder = Scratch.create("desktop")
        folder = self._folder.path
        authority = authority_in(folder)
        authority.write_bytes(_wildcard_cookie())
        shutil.copy(Path(__file__).with_name("openbox.xml"), folder)
        self._environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            **regional_environment(),
            "XAUTHORITY": str(authority),
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            **{f"XDG_{kind}_HOME": str(folder / kind) for kind in ("CONFIG", "CACHE", "DATA")},
            # Never the session bus of whoever started the worker, nor one that outlives the job.
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "GSETTINGS_BACKEND": "memory",
            # For a Chromium that a script starts, or another program.
            "CHROME_USER_DATA_DIR": str(folder / chromium.FOLDER),
        }
        seed(folder)
        self._give_to_user(folder)
        try:
            async with asyncio.timeout(_STARTING_SECONDS):
                await self._start_server(authority)
                await asyncio.gather(self._start_window_manager(folder), self._start_bus(folder))
        except TimeoutError:
            raise DesktopError("The virtual desktop took too long to start.") from None
        for program in dict.fromkeys(launch.program for launch in expected):
            if command := preloading(program, folder):
                await self._run(self._readable(command), self._link_home(folder))
                self._preloaded.append(program)
        return self._environment

    def _give_to_user(self, folder: Path) -> None:
        """Only after the writing, so that no program can meddle with it."""
        if self.user:
            for path in (*folder.rglob("*"), folder):
                shutil.chown(path, self.user)

    async def load_profile(self, content: bytes) -> None:
        """Before the job's first launch. A browser that is already loaded has read its cookies."""
        folder = self._open_folder()
        await asyncio.to_thread(browser_profile.close_browser, folder)
        self._preloaded = []
        await asyncio.to_thread(browser_profile.unpack, content, folder)
        self._give_to_user(folder / chromium.FOLDER)

    async def take_profile(self) -> bytes:
        """The desktop is of no further use afterwards."""
        folder = self._open_folder()
        await asyncio.to_thread(browser_profile.close_browser, folder)
        await self._kill_programs()
        return await asyncio.to_thread(browser_profile.pack, folder)

    def _open_folder(self) -> Path:
        if self._folder is None:
            raise DesktopError("The virtual desktop is closed.")
        return self._folder.path

    async def _start_server(self, authority: Path) -> None:
        width, height = self.size
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{width}x{height}x24"]
        command += ["-auth", str(authority), "-nolisten", "tcp", "-noreset", "-s", "0"]
        self._server = await spawn(
            tethered(command, "TERM", self.user), {"PATH": self._environment["PATH"]}, stdout=PIPE
        )
        self._environment["DISPLAY"] = f":{await _first_line(self._server, 'Xvfb')}"

    async def _start_window_manager(self, folder: Path) -> None:
        command = ["openbox", "--sm-disable", "--config-file", str(folder / "openbox.xml")]
        manager = await self._run([*command, "--startup", "echo ready"], folder, stdout=PIPE)
        await _first_line(manager, "openbox")

    async def _start_bus(self, folder: Path) -> None:
        if not self.is_read:
            self._environment["NO_AT_BRIDGE"] = "1"
            return
        address = f"unix:path={quote(str(folder / 'bus'))}"
        self._environment |= accessibility.environment_for(address)
        bus = await self._run(accessibility.bus_command(address), folder, stdout=PIPE)
        await _first_line(bus, "dbus-daemon")

    def _readable(self, command: Sequence[str]) -> list[str]:
        return accessibility.readable(command) if self.is_read else list(command)

    def use_folder(self, folder: Path) -> None:
        link = self._link_home(folder)
        self._home = link if self.keep else folder

    def _link_home(self, folder: Path) -> Path:
        """A program that is older than a job keeps its HOME, so that must lead to the job's."""
        link = self._open_folder() / "home"
        link.unlink(missing_ok=True)
        link.symlink_to(folder)
        return link

    async def launch(self, launch: Launch) -> None:
        folder = self._open_folder()
        command = [*self._readable(with_preferences(launch.program, folder)), *launch.arguments]
        is_preloaded, self._preloaded = launch.program in self._preloaded, []
        if is_preloaded and chromium.PROGRAM.fullmatch(program_of(command)):
            flags = [word for word in command if word.startswith("--")]
            if await chromium.hand_over([*flags, *launch.arguments], folder):
                return
        await self._run(command, self._home)

    async def _run(
        self, command: Sequence[str], home: Path, **options: Any
    ) -> asyncio.subprocess.Process:
        environment = self._environment | {"HOME": str(home)}
        program = await spawn(tethered(command, user=self.user), environment, cwd=home, **options)
        self._programs = [*(old for old in self._programs if old.returncode is None), program]
        return program

    async def clean(self) -> bool:
        return not self.keep

    async def _kill_programs(self) -> None:
        for program in self._programs:
            with suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)
        if self._folder:
            await asyncio.to_thread(kill_strays, self._folder.path)

    async def close(self) -> None:
        await self._kill_programs()
        if self._server and self._server.returncode is None:
            # Asked first, so that it removes its socket. A frozen one has to be killed.
            self._server.terminate()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._server.wait(), 1)
            with suppress(ProcessLookupError):
                self._server.kill()
        if self._folder:
            await asyncio.to_thread(self._folder.remove)
        self._folder, self._server, self._programs = None, None, []


def _require_power_over(user: str) -> None:
    try:
        pwd.getpwnam(user)
    except KeyError:
        raise DeskqError(f"DESKQ_DESKTOP_USER names {user}, who is no user here.") from None
    if os.geteuid() != 0:
        raise DeskqError("With DESKQ_DESKTOP_USER the worker must run as root.")


async def _first_line(process: asyncio.subprocess.Process, name: str) -> str:
    line = await process.stdout.readline() if process.stdout else b""
    if not line:
        raise DesktopError(f"{name} ended as soon as it was started.")
    return line.decode().strip()


def _wildcard_cookie() -> bytes:
    """An Xauthority entry for any host and display, as the server has yet to pick its number."""
    parts = b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16)
    return b"\xff\xff" + b"".join(struct.pack(">H", len(part)) + part for part in parts)
