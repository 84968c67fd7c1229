"""A display together with its desktop process, kept in working order between jobs."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from deskq_worker.desktop.hosting.apps import launch_for
from deskq_worker.desktop.hosting.displays import Display
from deskq_worker.desktop.process.parent import DesktopProcess
from deskq_worker.desktop.protocol import DesktopError, ImageFormat, NotOpened

_LAUNCH_SECONDS = 30


class DesktopHost:
    def __init__(
        self,
        display: Display,
        apps: Mapping[str, str],
        monitor: int = 1,
        image_format: ImageFormat = "png",
    ) -> None:
        self._display = display
        self._apps = apps
        self._monitor = monitor
        self._image_format: ImageFormat = image_format
        self._desktop: DesktopProcess | None = None
        self.may_hold_secrets = False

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
        if self._desktop:
            try:
                await self._desktop.size()
                return self._desktop
            except DesktopError:
                await self.close()
        try:
            environment = await self._display.open()
            self._desktop = await DesktopProcess.start(
                environment, self._monitor, self._image_format
            )
        except BaseException:
            await self.close()
            raise
        return self._desktop

    async def launch(
        self, desktop: DesktopProcess, targets: Sequence[str], folder: Path, files: Iterable[str]
    ) -> None:
        paths = [folder / name for name in files]
        launches = [launch_for(target, self._apps, paths) for target in targets]
        self._display.use_folder(folder)
        for target, launch in zip(targets, launches, strict=True):
            await self._display.launch(launch)
            if not await desktop.await_window(_LAUNCH_SECONDS):
                raise NotOpened(f"{target} opened no window within {_LAUNCH_SECONDS} seconds.")

    async def clean(self) -> None:
        if await self._display.clean():
            await self.close()

    async def close(self) -> None:
        desktop, self._desktop = self._desktop, None
        if desktop:
            await desktop.close()
        await self._display.close()
