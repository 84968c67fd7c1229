"""Runs the reader inside the desktop process, which has no event loop and must never hang."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from dbus_fast.errors import DBusFastError

from deskq_worker.desktop.elements import Edges, NoReader, Unresponsive
from deskq_worker.desktop.protocol import PartlyPerformed
from deskq_worker.desktop.reading.atspi import AtspiReader
from deskq_worker.desktop.reading.bus import Bus

Value = TypeVar("Value")

DEADLINE_SECONDS = 2.5
"""Without any answer. A long page on a busy machine takes longer, but keeps answering."""
_LONGEST_SECONDS = 10
_RECONNECT_SECONDS = 5


class TimedReader:
    def __init__(
        self, address: str | None, area: Callable[[], Edges], checkpoint: Callable[[], None]
    ) -> None:
        """With no `address`, the session's bus is asked for it."""
        self._address, self._area, self._checkpoint = address, area, checkpoint
        self._loop = asyncio.new_event_loop()
        self._reader: AtspiReader | None = None
        self._tried_at = -float(_RECONNECT_SECONDS)

    def has_bus(self) -> bool:
        is_lost = not (self._reader and self._reader.bus.is_connected)
        if is_lost and time.monotonic() - self._tried_at >= _RECONNECT_SECONDS:
            self._reader, self._tried_at = None, time.monotonic()
            with suppress(Unresponsive, OSError, EOFError, DBusFastError):
                self._reader = self._run(self._connect())
        return bool(self._reader and self._reader.bus.is_connected)

    def read(self, method: str, *arguments: Any) -> Any:
        """One of the methods of `AtspiReader`."""
        if self.has_bus():
            try:
                return self._run(getattr(self._reader, method)(*arguments))
            except PartlyPerformed:  # the worker has interrupted it
                raise
            except Exception:  # applications answer in all kinds of wrong ways
                pass
        if method == "again":  # or fields would seem to have gone, and be checked no more
            raise Unresponsive("the application does not answer")
        unread = getattr(NoReader(), method, None)
        return self._run(unread(*arguments)) if unread else None

    async def _connect(self) -> AtspiReader | None:
        address = self._address or await _address_from_session()
        return AtspiReader(await Bus.at(address), self._area) if address else None

    def _run(self, work: Coroutine[Any, Any, Value]) -> Value:
        self._loop.run_until_complete(asyncio.sleep(0))  # takes in the answer to any ping
        task, began = self._loop.create_task(work), time.monotonic()
        try:
            while not self._loop.run_until_complete(asyncio.wait([task], timeout=0.04))[0]:
                self._checkpoint()
                heard_at = max(began, self._reader.bus.answered_at if self._reader else 0)
                if time.monotonic() > min(heard_at + DEADLINE_SECONDS, began + _LONGEST_SECONDS):
                    if self._reader:
                        self._loop.call_soon(self._reader.bus.shun_those_awaited)
                        self._loop.run_until_complete(asyncio.sleep(0))
                    raise Unresponsive("the application does not answer")
            return task.result()
        finally:
            task.cancel()


async def _address_from_session() -> str | None:
    if not os.environ.get("DBUS_SESSION_BUS_ADDRESS", "").startswith("unix:"):
        return None
    session = await Bus.at(os.environ["DBUS_SESSION_BUS_ADDRESS"])
    try:
        address = await session.call("org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus.GetAddress")
        return address and str(address)
    finally:
        session.close()
