"""A signal from the API says only "ask again", so one that is lost costs nothing but time."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager


class Signals:
    def __init__(self) -> None:
        self._waiters: set[asyncio.Event] = set()

    def hear(self, _: bytes) -> None:
        for event in self._waiters:
            event.set()

    @contextmanager
    def awaited(self) -> Iterator[asyncio.Event]:
        self._waiters.add(event := asyncio.Event())
        try:
            yield event
        finally:
            self._waiters.remove(event)
