"""A display together with its desktop process, kept in working order between jobs."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from deskq_schemas.job import is_web_address
from deskq_schemas.sites import origins_in
from deskq_worker.desktop.hosting.apps import Launch, launch_for
from deskq_worker.desktop.hosting.displays import Display
from deskq_worker.desktop.process.parent import DesktopProcess
from deskq_worker.desktop.protocol import DesktopError, ImageFormat, NotOpened

_LAUNCH_SECONDS = 30
_MAY_LACK = "On a virtual desktop, it may need a folder to be named in DESKQ_DESKTOP_FOLDERS."


@dataclass
class DesktopHost:
    display: Display
    apps: Mapping[str, str]
    monitor: int = 1
    image_format: ImageFormat = "png"
    may_hold_secrets: bool = False
    _desktop: DesktopProcess | None = None
    _closing: asyncio.Task[None] | None = None
    _spare: tuple[Display, asyncio.Task[DesktopProcess]] | None = None
    """The next job's, which is made ready while this one runs."""
    _has_profile: bool = False

    async def ready(self) -> DesktopProcess:
        """A desktop that has just answered. One that does not is opened anew."""
        desktop = await self._answering()
        await self.clear_secrets()
        return desktop

    async def clear_secrets(self) -> None:
        if self._desktop and self.may_hold_secrets:
            await self._desktop.clear_clipboard()
            self.may_hold_secrets = False

    async def _answering(self) -> DesktopProcess:
        if not self._desktop:
            await self._take_spare()
        if self._desktop:
            try:
                await self._desktop.size()
                return self._desktop
            except DesktopError:
                await self._close_current()
        self._desktop = await self._open(self.display)
        return self._desktop

    async def _open(self, display: Display, expected: Sequence[Launch] = ()) -> DesktopProcess:
        try:
            options = self.monitor, self.image_format, display.is_read
            return await DesktopProcess.start(await display.open(expected), *options)
        except BaseException:
            await display.close()
            raise

    async def _take_spare(self) -> None:
        if self._spare:
            (self.display, opening), self._spare = self._spare, None
            with suppress(DesktopError):
                self._desktop = await opening

    async def launch(
        self, desktop: DesktopProcess, targets: Sequence[str], files: Sequence[Path], by_job: bool
    ) -> None:
        """What the job itself launches is trusted with its secrets, unlike what the model opens."""
        launches = [launch_for(target, self.apps, files) for target in targets]
        for target, launch in zip(targets, launches, strict=True):
            process = await self.display.launch(launch)
            is_page, is_trusted = is_web_address(target), by_job and not launch.is_browser
            if not await desktop.await_window(_LAUNCH_SECONDS, is_page, is_trusted, process):
                problem = f"{target} opened no window within {_LAUNCH_SECONDS} seconds."
                raise NotOpened(problem if launch.is_built_in else f"{problem} {_MAY_LACK}")
        # Only now, so as not to slow this job's start. The next job is likely to be like it.
        if not self._spare and (display := self.display.successor()):
            expected = () if self._has_profile else launches  # a profile precedes its browser
            self._spare = display, asyncio.create_task(self._open(display, expected))

    def sites_in_apps(self, targets: Iterable[str]) -> list[str]:
        """An app may be a browser on an address, which its operator has written."""
        return origins_in(map(self.apps.get, targets))

    async def load_profile(self, content: bytes) -> None:
        self._has_profile = True
        await self.display.load_profile(content)

    async def clean(self) -> None:
        self._has_profile = False
        if not await self.display.clean():
            return
        if not self._spare:
            await self._close_current()
            return
        # Its programs have ended, so the next job need not wait for the rest.
        await self._await_closing()
        self._closing = asyncio.create_task(_close(self._desktop, self.display))
        self._desktop = None
        await self._take_spare()

    async def _await_closing(self) -> None:
        if self._closing:
            await asyncio.shield(self._closing)

    async def close(self) -> None:
        await self._await_closing()
        await self._close_current()
        if self._spare:
            await self._take_spare()
            await self._close_current()

    async def _close_current(self) -> None:
        desktop, self._desktop = self._desktop, None
        await _close(desktop, self.display)


async def _close(desktop: DesktopProcess | None, display: Display) -> None:
    if desktop:
        await desktop.close()
    await display.close()
