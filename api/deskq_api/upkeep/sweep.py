"""The upkeep that every API process does. Any number can do it at once."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import NoReturn

from deskq_api.batches.store import advance
from deskq_api.errors import NewerFormat, Unavailable
from deskq_api.recipes.store import Recipes
from deskq_api.redis.database import Database, key
from deskq_api.redis.health import memory_of
from deskq_schemas.errors import DeskqError

log = logging.getLogger(__name__)

RemoveBlobs = Callable[[str], Awaitable[None]]


async def sweep(database: Database) -> None:
    """Settle the jobs of lost workers, expire old ones, and see that ready ones reach a worker."""
    while (await database.run("sweep"))["more"]:
        pass


async def finish_batch_work(database: Database) -> None:
    """Take over from an API process that died in the middle of a batch's bulk work."""
    busy = await database.redis.smembers(key("busy_batches"))
    for batch_id in busy:
        await advance(database, batch_id)


async def remove_old(database: Database, remove_blobs: RemoveBlobs) -> None:
    """Remove what has been kept long enough. Blobs go first, so that a crash orphans none."""
    while old := list(await database.run("list_old")):
        for owner in old:
            await remove_blobs(owner)
        await database.run("remove", ids=old)


async def _require_room(database: Database) -> None:
    """Which has the reason logged, once."""
    if trouble := (await memory_of(database)).trouble:
        raise Unavailable(trouble)


async def keep_up(database: Database, remove_blobs: RemoveBlobs) -> None:
    """Ends only with `NewerFormat`."""
    # Apart, so that a slow bucket cannot delay the reaping of leases.
    await asyncio.gather(
        every(min(1, database.settings.lease_seconds / 10), lambda: sweep(database)),
        every(1, lambda: finish_batch_work(database)),
        every(1, lambda: remove_old(database, remove_blobs)),
        every(1, lambda: _require_room(database)),
        every(60, Recipes(database).remove_unused),
    )


async def every(seconds: float, chore: Callable[[], Awaitable[None]]) -> NoReturn:
    failing = False
    while True:
        try:
            await chore()
            failing = False
        except NewerFormat:
            raise
        except Exception as error:
            if not failing:
                log.warning("Upkeep failed: %s", error, exc_info=not isinstance(error, DeskqError))
            failing = True
        await asyncio.sleep(seconds)
