"""Brings what an earlier version stored up to date. The API does this before it listens.

A migration works a chunk at a time. Each chunk is safe to repeat, so any number of API processes
can migrate at once, and one can die at any point. Workers go on meanwhile, older ones included:
a change that they could not live with must raise `FORMAT` instead, which stops them.
"""

import json
import logging
from collections.abc import Awaitable, Callable

from deskq_store.database import FORMAT, Database, key
from deskq_store.errors import NewerFormat
from deskq_store.records import placement
from deskq_store.sweep import finish_batch_work

log = logging.getLogger(__name__)

_CHUNK = 200

Migration = Callable[[Database, str | None], Awaitable[str | None]]
"""Does the chunk at a cursor, and gives the next cursor, or None at the end."""


async def _add_requirements_and_keep_acted(database: Database, cursor: str | None) -> str | None:
    if cursor is None:
        await finish_batch_work(database)  # rows that are not unpacked yet would be missed
    found = await database.run("list_jobs", cursor=cursor, limit=_CHUNK)
    jobs = [{"id": job["id"], **placement(json.loads(job["spec"]))} for job in found]
    await database.run("migration_1", jobs=jobs)
    has_more = len(found) == _CHUNK or any("is_heavy" in job for job in found)
    return found[-1]["sequence"] if has_more else None


MIGRATIONS: dict[int, Migration] = {1: _add_requirements_and_keep_acted}


async def migrate(database: Database) -> None:
    while True:
        with database.reaching():
            progress = await database.redis.hgetall(key("migrations"))
        done, cursor = int(progress.get("done", 0)), progress.get("cursor")
        if done > len(MIGRATIONS):  # what we wrote from here on would never be migrated
            raise NewerFormat(f"{FORMAT} with migration {done}")
        if done == len(MIGRATIONS):
            return
        if cursor is None:
            log.info("Running migration %d.", done + 1)
        cursor = await MIGRATIONS[done + 1](database, cursor)
        await database.run("note_migration", number=done + 1, cursor=cursor)
