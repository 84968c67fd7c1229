"""Sends a job's screen to those who watch it, for as long as any do."""

import asyncio
from contextlib import suppress
from typing import NoReturn

from deskq_common.waiting import noticed
from deskq_schemas.errors import DeskqError
from deskq_worker.attempt.lease import Lease
from deskq_worker.desktop.process.parent import DesktopProcess

_REPEAT_SECONDS = 1  # for a newcomer, and to learn that everyone has gone


class LiveView:
    def __init__(self, lease: Lease, desktop: DesktopProcess) -> None:
        self._lease = lease
        self._desktop = desktop
        self._frame = b""
        self._has_frame = asyncio.Event()
        self.is_watched = asyncio.Event()

    async def serve(self) -> NoReturn:
        while True:
            await self.is_watched.wait()
            self._frame = b""
            self._desktop.show_live(self._keep_latest)
            try:
                with suppress(DeskqError):  # the next renewal starts it again
                    await self._send_while_watched()
            finally:
                self._desktop.show_live(None)

    async def _send_while_watched(self) -> None:
        while True:
            await noticed(self._has_frame, _REPEAT_SECONDS)
            self.is_watched.clear()
            if self._frame and await self._lease.put("frame", self._frame, patience=0) == b"false":
                return

    def _keep_latest(self, frame: bytes) -> None:
        self._frame = frame
        self._has_frame.set()
