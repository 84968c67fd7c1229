"""Many waiters on one Redis subscription."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn, TypeVar

from deskq_api.errors import Unavailable
from deskq_api.redis.database import Database, key, reaching
from deskq_common.waiting import noticed

Value = TypeVar("Value")

_PING_SECONDS = 2


class Notices:
    """A notice only says "read again". After a break, when some may be lost, everyone gets one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiters: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self.is_closing = False

    @contextmanager
    def about(self, subject: str, event: asyncio.Event | None = None) -> Iterator[asyncio.Event]:
        """A subject is the id of whatever changes. One `event` can serve for several."""
        event = event or asyncio.Event()
        self._waiters[subject].add(event)
        try:
            yield event
        finally:
            self._waiters[subject].remove(event)
            if not self._waiters[subject]:
                del self._waiters[subject]

    async def until(
        self,
        subject: str,
        seconds: float,
        read: Callable[[], Awaitable[Value]],
        is_enough: Callable[[Value], bool],
    ) -> Value:
        """Read again at each notice, until the value is enough or the time is up."""
        give_up_at = time.monotonic() + seconds
        with self.about(subject) as notice:
            while True:
                value, left = await read(), give_up_at - time.monotonic()
                if is_enough(value) or left <= 0 or self.is_closing:
                    return value
                await noticed(notice, left)

    def release_waiters(self) -> None:
        self.is_closing = True
        self._notify(*self._waiters)

    async def listen(self) -> NoReturn:
        while True:
            with suppress(Unavailable), reaching(self._database.url):
                await self._listen_until_silent()
            await asyncio.sleep(0.2)

    async def _listen_until_silent(self) -> None:
        async with self._database.redis.pubsub() as subscription:
            await subscription.subscribe(key("changes"))
            while True:
                message = await subscription.get_message(timeout=_PING_SECONDS)
                if message is None:  # quiet, or a half-open connection?
                    await subscription.ping()
                    message = await subscription.get_message(timeout=_PING_SECONDS)
                if message is None:
                    return
                if message["type"] == "subscribe":
                    self._notify(*self._waiters)
                elif message["type"] == "message":
                    self._notify(message["data"])

    def _notify(self, *subjects: str) -> None:
        for subject in subjects:
            for event in self._waiters.get(subject, ()):
                event.set()
