"""Whether Redis has room, and whether it can keep deskq's promises."""

import math
from contextlib import suppress

from deskq_api.errors import Unavailable
from deskq_api.redis.database import FULL, Database

_FOR_NEW_WORK = 0.9  # the rest is for the steps of the work that has been accepted
_FULL_FROM = 0.98  # what is in use wavers by the clients' buffers


async def _memory(database: Database) -> tuple[int, float]:
    facts = await database.redis.info("memory")
    return facts["used_memory"], facts.get("maxmemory") or math.inf


async def room_for_new_work(database: Database) -> float:
    used, most = await _memory(database)
    return most * _FOR_NEW_WORK - used


async def is_full(database: Database) -> bool:
    used, most = await _memory(database)
    return used >= most * _FULL_FROM


async def require_room(database: Database) -> None:
    if await is_full(database):
        raise Unavailable(FULL)


async def durability_settings(database: Database) -> dict[str, str | None]:
    """appendonly, appendfsync and maxmemory-policy. None for one that Redis will not tell."""
    facts, fsync = await database.redis.info(), None
    with suppress(Unavailable):  # hosted services turn CONFIG off
        fsync = (await database.redis.config_get("appendfsync")).get("appendfsync")
    return {
        "appendonly": "yes" if facts.get("aof_enabled") else "no",
        "appendfsync": fsync,
        "maxmemory-policy": facts.get("maxmemory_policy"),
    }
