"""Starts and ends the programs of one virtual desktop."""

import asyncio
import os
import signal
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deskq_worker.desktop.hosting import accessibility, browser_profile, fence
from deskq_worker.desktop.hosting.apps import Launch
from deskq_worker.desktop.hosting.confinement import Confinement, View
from deskq_worker.desktop.hosting.preferences import chromium, seeding
from deskq_worker.desktop.hosting.programs import spawn, tethered
from deskq_worker.desktop.hosting.remains import kill_strays

Process = asyncio.subprocess.Process

_OPENERS = Path("/usr/bin/xdg-open"), Path("/usr/share/applications")


@dataclass(frozen=True)
class Manner:
    """How all of a worker's programs are run."""

    user: str | None = None
    confinement: Confinement | None = None
    has_browser_sandbox: bool = True
    is_read: bool = True


@dataclass
class Launcher:
    manner: Manner
    folder: Path
    """The desktop's own."""
    temporary: Path
    home: Path
    """The job's."""
    environment: dict[str, str]
    sites: fence.Sites
    shared: View = field(default_factory=dict)
    """What each of its programs is shown beside those folders."""
    _programs: list[Process] = field(default_factory=list)
    _browsers: list[Process] = field(default_factory=list)
    _preloaded: dict[tuple[str, ...], Process] = field(default_factory=dict)
    """Until the first launch, after which a job may have changed anything."""

    async def preload(self, launch: Launch) -> None:
        if command := seeding.preloading(launch.program, self.folder):
            self._preloaded[launch.program] = await self._start(launch, self._with_flags(command))

    async def launch(self, launch: Launch) -> int | None:
        program = self._with_flags(seeding.with_preferences(launch.program, self.folder))
        is_preloaded, self._preloaded = launch.program in self._preloaded, {}
        if is_preloaded and chromium.PROGRAM.fullmatch(seeding.program_of(program)):
            flags = [word for word in program if word.startswith("--")]
            if await chromium.hand_over([*flags, *launch.arguments], self.folder):
                return None
        return (await self._start(launch, [*program, *launch.arguments])).pid

    def _with_flags(self, command: list[str]) -> list[str]:
        if not self.manner.has_browser_sandbox:
            command = seeding.without_sandbox(command)
        return accessibility.readable(command) if self.manner.is_read else command

    async def _start(self, launch: Launch, command: Sequence[str]) -> Process:
        view: View = {}
        if launch.is_browser and self.sites is not None:
            is_confined = self.manner.confinement is not None
            view = fence.view_for(launch.program, self.sites, self.folder, is_confined)
            if all(each.returncode is not None for each in self._browsers):
                fence.fence_chromium(self.sites, self.folder)  # anew, as it may have been edited
        elif launch.is_built_in and not launch.is_browser and self.sites is not None:
            # An editor could read the profile, take the fence out of it, or open another browser.
            view = dict.fromkeys((self.folder / chromium.FOLDER, *_OPENERS), "nothing")
        process = await self.run(command, launch.program, view)
        self._browsers += [process] * launch.is_browser
        return process

    async def run(
        self, command: Sequence[str], configured: Sequence[str], view: View, **options: Any
    ) -> Process:
        """`configured` is the part of the command that no job has had a say in."""
        if confinement := self.manner.confinement:
            programs = configured[0], seeding.program_of(configured)
            own: View = {self.folder: "write", self.home: "write"}
            view = confinement.needed_by(programs, configured) | own | self.shared | view
            command = confinement.around(command, view, self.temporary)
        return await self.run_unconfined(command, **options)

    async def run_unconfined(self, command: Sequence[str], **options: Any) -> Process:
        command = tethered(command, user=self.manner.user)
        environment = self.environment | {"HOME": str(self.home)}
        if not self.manner.has_browser_sandbox:
            environment["MOZ_ASSUME_USER_NS"] = "0"  # or every page of a confined Firefox crashes
        program = await spawn(command, environment, cwd=self.home, **options)
        self._programs = [*(old for old in self._programs if old.returncode is None), program]
        return program

    async def end_browsers(self) -> None:
        """Politely if it can be, so that it writes its cookies."""
        await asyncio.to_thread(browser_profile.close_browser, self.folder)
        await _kill(self._browsers)
        self._browsers = []

    async def keep_to(self, sites: fence.Sites) -> None:
        """What has been loaded for other sites is of no use."""
        await _kill(self._preloaded.values())
        await self.end_browsers()
        self.sites, self._preloaded = sites, {}
        fence.fence_chromium(sites, self.folder)

    async def end_all(self) -> None:
        await _kill(self._programs)
        await asyncio.to_thread(kill_strays, self.folder)


async def _kill(programs: Iterable[Process]) -> None:
    running = [program for program in programs if program.returncode is None]
    for program in running:
        with suppress(ProcessLookupError):
            os.killpg(program.pid, signal.SIGKILL)
    await asyncio.gather(*(program.wait() for program in running))
