import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from deskq_worker.desktop.protocol import Desktop

Value = TypeVar("Value")


class Overtaken(Exception):
    """The screen has moved on so far that the work's result would be of no use."""


async def watching(desktop: Desktop, work: Awaitable[Value], *, may_drop: bool = False) -> Value:
    """Keep an eye on the desktop meanwhile. An emergency stop or a dead display ends both."""
    working = asyncio.ensure_future(work)
    watch = asyncio.create_task(desktop.watch(until_moved_on=may_drop))
    try:
        await asyncio.wait([working, watch], return_when=asyncio.FIRST_COMPLETED)
        if watch.done():
            watch.result()
        if not working.done():
            raise Overtaken
        return working.result()
    finally:
        working.cancel()
        watch.cancel()
