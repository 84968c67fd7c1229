"""While Redis is away, a worker waits."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from deskq_store.errors import Unavailable

log = logging.getLogger(__name__)

Result = TypeVar("Result")


async def until_redis_answers(call: Callable[[], Awaitable[Result]]) -> Result:
    """Repeat a call to the store until it gets through. All of them are safe to repeat."""
    has_warned = False
    while True:
        try:
            return await call()
        except Unavailable as error:
            if not has_warned:
                log.warning("%s Waiting for it.", error)
            has_warned = True
        await asyncio.sleep(random.uniform(0.1, 0.3))
