import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

Value = TypeVar("Value")


async def polled(read: Callable[[], Awaitable[Value]], seconds: float) -> Value:
    """The first reading that is true, or else the last."""
    began = time.monotonic()
    while not (value := await read()) and (waited := time.monotonic() - began) < seconds:
        await asyncio.sleep(min(0.004 + waited / 12, 0.15))  # so it is never late by much
    return value
