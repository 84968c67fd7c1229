"""Whether this Redis can keep deskq's promises."""

from contextlib import suppress

from redis.exceptions import ResponseError

from deskq_api.redis.database import Database


async def durability_settings(database: Database) -> dict[str, str | None]:
    """appendonly, appendfsync and maxmemory-policy. None for one that Redis will not tell."""
    with database.reaching():
        facts, fsync = await database.redis.info(), None
        with suppress(ResponseError):  # hosted services turn CONFIG off
            fsync = (await database.redis.config_get("appendfsync")).get("appendfsync")
    return {
        "appendonly": "yes" if facts.get("aof_enabled") else "no",
        "appendfsync": fsync,
        "maxmemory-policy": facts.get("maxmemory_policy"),
    }
