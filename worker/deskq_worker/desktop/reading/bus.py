"""The connection to the accessibility bus, and the applications on it that have hung."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, Self, TypeVar, cast

from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

from deskq_worker.desktop.elements import Unresponsive

Value = TypeVar("Value")

ROOT = "/org/a11y/atspi/accessible/root"
_MOST_REMEMBERED = 2_000
# dbus-fast closes a connection whose socket is full, as some 250 calls that lie unread make it.
_CALLS_AT_ONCE = 48


class Bus:
    def __init__(self, connection: MessageBus) -> None:
        self._connection = connection
        self._awaited = Counter[str]()
        self._turns = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_CALLS_AT_ONCE))
        self._pings: dict[str, asyncio.Task[Any]] = {}
        self.answered_at = 0.0
        self.memory: dict[Hashable, Any] = {}
        """What stays as it is for as long as a node lasts."""

    @classmethod
    async def at(cls, address: str) -> Self:
        return cls(await MessageBus(bus_address=address).connect())

    @property
    def is_connected(self) -> bool:
        return self._connection.connected

    def close(self) -> None:
        self._connection.disconnect()

    async def call(self, app: str, path: str, method: str, signature: str = "", *body: Any) -> Any:
        """None if the object has gone, or lacks the method."""
        if app in self._pings and not self._pings[app].done():
            raise Unresponsive("the application does not answer")
        interface, _, member = method.rpartition(".")
        message = Message(app, path, interface, member, signature=signature, body=list(body))
        self._awaited[app] += 1
        try:
            async with self._turns[app]:
                reply = await self._connection.call(message)
        finally:
            self._awaited[app] -= 1
        self.answered_at = time.monotonic()
        is_answer = reply.message_type is MessageType.METHOD_RETURN and reply.body
        return (reply.body if reply.body[1:] else reply.body[0]) if is_answer else None

    async def remembered(self, subject: Hashable, find: Callable[[], Awaitable[Value]]) -> Value:
        if subject not in self.memory:
            if len(self.memory) > _MOST_REMEMBERED:
                self.memory.clear()
            found = self.memory[subject] = await find()
            return found
        return cast(Value, self.memory[subject])

    def shun_those_awaited(self) -> None:
        """Until each answers again, so that a hung one costs one deadline and no more."""
        for app in +self._awaited:
            ping = Message(app, ROOT, "org.a11y.atspi.Accessible", "GetRole")
            self._pings[app] = asyncio.ensure_future(self._connection.call(ping))
