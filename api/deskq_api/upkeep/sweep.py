"""The upkeep that every API process does. Any number can do it at once."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import NoReturn

from deskq_api.batches.store import advance
from deskq_api.errors import NewerFormat, WrongSecretKey
from deskq_api.redis.database import Database, key
from deskq_api.services import Services
from deskq_schemas.errors import DeskqError

log = logging.getLogger(__name__)


async def sweep(database: Database) -> None:
    """Settle the jobs of lost workers, expire old ones, and see that ready ones reach a worker."""
    while (await database.run("sweep"))["more"]:
        pass


async def finish_batch_work(database: Database) -> None:
    """Take over from an API process that died in the middle of a batch's bulk work."""
    for batch_id in await database.redis.smembers(key("busy_batches")):
        await advance(database, batch_id)


async def remove_old(use: Services) -> None:
    """Remove what has been kept long enough. Blobs go first, so that a crash orphans none."""
    while old := list(await use.database.run("list_old")):
        for owner in old:
            await use.blobs.remove_all_of(owner)
        await use.database.run("remove", ids=old)


async def every(seconds: float, chore: Callable[[], Awaitable[None]]) -> NoReturn:
    failing = False
    while True:
        try:
            await chore()
            failing = False
        except (NewerFormat, WrongSecretKey):
            raise
        except Exception as error:
            if not failing:
                log.warning("Upkeep failed: %s", error, exc_info=not isinstance(error, DeskqError))
            failing = True
        await asyncio.sleep(seconds)
