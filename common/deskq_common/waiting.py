"""Waiting for a notice, and for tasks that must end together."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

Value = TypeVar("Value")


async def stop(*tasks: asyncio.Task[Any]) -> None:
    """Libraries wait through `wait_for`, which in Python 3.11 can swallow one cancellation."""
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=1)  # more than a desktop call takes to abort


async def first_of(*work: Coroutine[Any, Any, Value]) -> Value:
    tasks = [asyncio.create_task(each) for each in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        await stop(*tasks)


async def noticed(event: asyncio.Event, seconds: float) -> None:
    """Wait for the next notice, but no longer than `seconds`."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()
