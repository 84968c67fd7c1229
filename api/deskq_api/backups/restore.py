"""Puts a backup into an empty installation, so that nothing runs until a person says so."""

import json
from dataclasses import dataclass
from pathlib import Path

import redis

from deskq_api.auth import keyring
from deskq_api.backups import snapshot
from deskq_api.backups.archive import BLOBS, MANIFEST, RECORDS, members_of
from deskq_api.errors import WrongSecretKey
from deskq_api.redis.database import key, reaching
from deskq_api.redis.health import require_durable
from deskq_api.services import Services
from deskq_api.upkeep.migrations import migrate
from deskq_api.upkeep.sweep import finish_batch_work
from deskq_schemas.errors import DeskqError

_IN_USE = "jobs", "batches", "schedules", "webhooks", "profiles", "recipes", "ended", "journal"
_PAUSED = "A backup has been restored. Settle the rows in doubt, and then resume it."
_UNFINISHED = "It was unfinished in the backup that was restored, and may have run since."


@dataclass(frozen=True)
class Restored:
    made_at: str
    jobs: int
    in_doubt: int
    api_keys: list[str]


async def restore(use: Services, path: Path) -> Restored:
    database, client = use.database, use.database.redis
    await database.open()
    await require_durable(database)
    is_resumed = await client.exists(key("restoring"))
    if not is_resumed and await client.exists(*map(key, (*_IN_USE, "api_keys"))):
        raise DeskqError(
            "A backup is restored only into an empty installation, and this is in use."
        )
    *_, manifest = (content for name, content in members_of(path) if name == MANIFEST)
    database.is_restoring = True
    await client.set(key("restoring"), 1)
    await _empty(use)
    try:
        await _load(use, path)
        await migrate(use)
        await keyring.unlock(use)
    except WrongSecretKey:
        await _empty(use)
        await client.delete(key("restoring"))
        problem = "The backup was made with another secret key. Give that as DESKQ_SECRET_KEY."
        raise DeskqError(f"{problem} Nothing was restored.") from None
    await _hold_everything(use)
    await client.delete(key("restoring"))
    counts = [await client.zcard(name) for name in (key("jobs"), key("effect", "in_doubt"))]
    names = sorted(await client.hkeys(key("api_key_names")))
    return Restored(json.loads(manifest)["made_at"], counts[0], counts[1], names)


async def _empty(use: Services) -> None:
    """Of what an idle API has written, or a restore that was interrupted."""
    async for name in use.database.redis.scan_iter(match=key("*"), count=1_000):
        if name != key("restoring"):
            await use.database.redis.unlink(name)


async def _load(use: Services, path: Path) -> None:
    with reaching(url := use.settings.redis_url), redis.Redis.from_url(url) as client:
        for name, content in members_of(path):
            if name.startswith(BLOBS):
                await use.blobs.put(name.removeprefix(BLOBS), content)
            elif name.startswith(RECORDS):
                with client.pipeline() as writes:  # one transaction, and so one wait for the disk
                    for record, expiry, dump in snapshot.unpacked(content):
                        if dump:
                            writes.restore(record, expiry, dump, replace=True, absttl=True)
                        else:
                            writes.delete(record)
                    writes.execute()


async def _hold_everything(use: Services) -> None:
    client = use.database.redis
    await finish_batch_work(use.database)
    while await use.database.run("hold_unfinished", why=_UNFINISHED):
        pass
    await client.set(key("restored"), _PAUSED)
    for worker in await use.workers.all():
        await use.workers.pause(worker.name, _PAUSED)
    for schedule in await use.schedules.all():
        await client.hdel(key("schedule", schedule.name), "firing")
        await use.schedules.pause(schedule.name)
    await use.database.run("note_restore", by="deskq")
