import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from deskq_worker.desktop.protocol import Desktop

Value = TypeVar("Value")


async def watching(desktop: Desktop, work: Awaitable[Value]) -> Value:
    """Keep an eye on the desktop meanwhile. An emergency stop or a dead display ends both."""
    working, watch = asyncio.ensure_future(work), asyncio.create_task(desktop.watch())
    try:
        await asyncio.wait([working, watch], return_when=asyncio.FIRST_COMPLETED)
        if watch.done():
            watch.result()
        return working.result()
    finally:
        working.cancel()
        watch.cancel()
