"""A private X server with a window manager, made anew for each job."""

import asyncio
import os
import secrets
import shutil
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import PIPE
from urllib.parse import quote

from deskq_worker.desktop.hosting import accessibility, browser_profile
from deskq_worker.desktop.hosting.apps import Launch
from deskq_worker.desktop.hosting.fence import Sites, fence_chromium
from deskq_worker.desktop.hosting.launcher import Launcher, Manner
from deskq_worker.desktop.hosting.preferences import chromium
from deskq_worker.desktop.hosting.preferences.seeding import seed
from deskq_worker.desktop.hosting.programs import regional_environment, spawn, tethered
from deskq_worker.desktop.hosting.remains import authority_in
from deskq_worker.desktop.hosting.scratch import Scratch
from deskq_worker.desktop.protocol import DesktopError

_STARTING_SECONDS = 20


@dataclass
class VirtualDisplay:
    size: tuple[int, int]
    manner: Manner
    keep: bool = False
    has_spare: bool = False
    sites: Sites = None

    def __post_init__(self) -> None:
        self.is_read, self.is_confined = self.manner.is_read, bool(self.manner.confinement)
        self._scratches: list[Scratch] = []
        """Its own folder, its /tmp, and its job's until that is lent for good."""
        self._server: asyncio.subprocess.Process | None = None

    def successor(self) -> "VirtualDisplay | None":
        return replace(self) if self.has_spare and not self.keep else None

    async def open(self, expected: Sequence[Launch] = ()) -> dict[str, str]:
        # The job's folder is made now, since a confined program cannot be shown one later.
        self._scratches = [
            Scratch.create("desktop"),
            Scratch.create("desktop"),
            Scratch.create("job"),
        ]
        folder, temporary, home = (each.path for each in self._scratches)
        environment = _environment_in(folder)
        self._launcher = Launcher(self.manner, folder, temporary, home, environment, self.sites)
        authority_in(folder).write_bytes(_wildcard_cookie())
        shutil.copy(Path(__file__).with_name("openbox.xml"), folder)
        if self.is_read:
            accessibility.write_configuration(folder / "bus.conf")
        seed(folder)
        fence_chromium(self.sites, folder)
        self._give_to_user(folder, temporary, home)
        try:
            async with asyncio.timeout(_STARTING_SECONDS):
                await self._start_server(folder)
                await asyncio.gather(self._start_bus(folder), self._start_window_manager(folder))
        except TimeoutError:
            raise DesktopError("The virtual desktop took too long to start.") from None
        for launch in {launch.program: launch for launch in expected}.values():
            await self._launcher.preload(launch)
        return environment

    def _give_to_user(self, *folders: Path) -> None:
        """Only after the writing, so that no program can meddle with it."""
        if user := self.manner.user:
            for path in (path for folder in folders for path in (*folder.rglob("*"), folder)):
                shutil.chown(path, user)

    async def _start_server(self, folder: Path) -> None:
        (width, height), environment = self.size, self._launcher.environment
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{width}x{height}x24"]
        command += ["-auth", str(authority_in(folder)), "-nolisten", "tcp", "-noreset", "-s", "0"]
        command = tethered(command, "TERM", self.manner.user)
        self._server = await spawn(command, {"PATH": environment["PATH"]}, stdout=PIPE)
        number = await _first_line(self._server, "Xvfb")
        environment["DISPLAY"] = f":{number}"
        self._launcher.shared[Path(f"/tmp/.X11-unix/X{number}")] = "write"

    async def _start_bus(self, folder: Path) -> None:
        """It is not confined, or it could not tell which user the desktop process is."""
        if not self.is_read:
            self._launcher.environment["NO_AT_BRIDGE"] = "1"
            return
        address, configuration = f"unix:path={quote(str(folder / 'bus'))}", folder / "bus.conf"
        self._launcher.environment |= accessibility.environment_for(address)
        self._launcher.shared[configuration] = "read"
        command = accessibility.bus_command(address, configuration)
        await _first_line(await self._launcher.run_unconfined(command, stdout=PIPE), "dbus-daemon")

    async def _start_window_manager(self, folder: Path) -> None:
        command = ["openbox", "--sm-disable", "--config-file", str(folder / "openbox.xml")]
        command += ["--startup", "echo ready"]
        await _first_line(
            await self._launcher.run(command, ["openbox"], {}, stdout=PIPE), "openbox"
        )

    def job_folder(self) -> Scratch:
        return self._scratches[-1] if self.keep else self._scratches.pop()

    async def keep_to(self, sites: Sites) -> bool:
        if sites != self.sites:
            self.sites = sites
            await self._launcher.keep_to(sites)
        return sites is not None

    async def load_profile(self, content: bytes) -> None:
        """Before the job's first launch. A browser that is already loaded has read its cookies."""
        folder = self._launcher.folder
        await self._launcher.keep_to(self.sites)
        await asyncio.to_thread(browser_profile.unpack, content, folder)
        fence_chromium(self.sites, folder)
        self._give_to_user(folder / chromium.FOLDER)

    async def take_profile(self) -> bytes:
        """The desktop is of no further use afterwards."""
        await self._launcher.end_browsers()
        await self._launcher.end_all()
        return await asyncio.to_thread(browser_profile.pack, self._launcher.folder)

    async def launch(self, launch: Launch) -> int | None:
        return await self._launcher.launch(launch)

    async def clean(self) -> bool:
        if self._scratches and not self.keep:
            await self._launcher.end_all()
        return not self.keep

    async def close(self) -> None:
        if self._scratches:
            await self._launcher.end_all()
        if self._server and self._server.returncode is None:
            # Asked first, so that it removes its socket. A frozen one has to be killed.
            self._server.terminate()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._server.wait(), 1)
            with suppress(ProcessLookupError):
                self._server.kill()
        for scratch in self._scratches:
            await asyncio.to_thread(scratch.remove)
        self._scratches, self._server = [], None


def _environment_in(folder: Path) -> dict[str, str]:
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        **regional_environment(),
        "XAUTHORITY": str(authority_in(folder)),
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


async def _first_line(process: asyncio.subprocess.Process, name: str) -> str:
    line = await process.stdout.readline() if process.stdout else b""
    if not line:
        raise DesktopError(f"{name} ended as soon as it was started.")
    return line.decode().strip()


def _wildcard_cookie() -> bytes:
    """An Xauthority entry for any host and display, as the server has yet to pick its number."""
    parts = b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16)
    return b"\xff\xff" + b"".join(struct.pack(">H", len(part)) + part for part in parts)
