"""A display together with its desktop process, kept in working order between jobs."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from deskq_schemas.job import is_web_address
from deskq_schemas.sites import origins_in
from deskq_worker.desktop.hosting.apps import Launch, launch_for
from deskq_worker.desktop.hosting.displays import Display
from deskq_worker.desktop.process.parent import DesktopProcess
from deskq_worker.desktop.protocol import DesktopError, ImageFormat, NotOpened

Value = TypeVar("Value")

_LAUNCH_SECONDS = 30
# Chores would take the processor from a job's start: its launch, and then its first look.
_CLOSING_AFTER_SECONDS = 1.0
_SPARE_AFTER_SECONDS = 0.2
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
    _is_in_a_hurry: asyncio.Event = field(default_factory=asyncio.Event)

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
                self._desktop = await self._at_once(opening)

    def _later(self, seconds: float, chore: Callable[[], Awaitable[Value]]) -> asyncio.Task[Value]:
        async def put_off() -> Value:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_in_a_hurry.wait(), seconds)
            return await chore()

        return asyncio.create_task(put_off())

    async def _at_once(self, chore: Awaitable[Value]) -> Value:
        self._is_in_a_hurry.set()
        try:
            return await chore
        finally:
            self._is_in_a_hurry.clear()

    async def launch(
        self,
        desktop: DesktopProcess,
        targets: Sequence[str],
        files: Sequence[Path],
        encoding: str,
        by_job: bool,
        is_known: bool = False,
    ) -> None:
        """What the job itself launches is trusted with its secrets, unlike what the model opens.
        If a recipe `is_known`, it tells when the last page is ready."""
        launches = [launch_for(target, self.apps, files, encoding) for target in targets]
        for target, launch in zip(targets, launches, strict=True):
            process = await self.display.launch(launch)
            is_page, is_trusted = is_web_address(target), by_job and not launch.is_browser
            settles = not (is_known and is_page and launch is launches[-1])
            if not await desktop.await_window(
                _LAUNCH_SECONDS, is_page, is_trusted, process, settles
            ):
                problem = f"{target} opened no window within {_LAUNCH_SECONDS} seconds."
                raise NotOpened(problem if launch.is_built_in else f"{problem} {_MAY_LACK}")
        # Only now, so as not to slow this job's start. The next job is likely to be like it.
        if not self._spare and (display := self.display.successor()):
            expected = () if self._has_profile else launches  # a profile precedes its browser
            opening = partial(self._open, display, expected)
            self._spare = display, self._later(_SPARE_AFTER_SECONDS, opening)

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
        closing, self._desktop = partial(_close, self._desktop, self.display), None
        self._closing = self._later(_CLOSING_AFTER_SECONDS, closing)
        await self._take_spare()

    async def _await_closing(self) -> None:
        if self._closing:
            await self._at_once(asyncio.shield(self._closing))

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
