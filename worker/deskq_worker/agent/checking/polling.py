import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

Value = TypeVar("Value")


async def polled(read: Callable[[], Awaitable[Value]], seconds: float) -> Value:
    """The first reading that is true, or else the last."""
    give_up_at, pause = time.monotonic() + seconds, 0.01
    while not (value := await read()) and time.monotonic() < give_up_at:
        await asyncio.sleep(pause := min(pause * 1.5, 0.15))
    return value
