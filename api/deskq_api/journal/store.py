"""The journal names each attempt before its first action. Redis counts the entries, so one that it
does not know of shows that it has forgotten something."""

import json
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from deskq_api.errors import NotFound, Unavailable
from deskq_api.files.blobs import Blobs
from deskq_api.redis.database import Database, key
from deskq_api.redis.records import Fields

log = logging.getLogger(__name__)

FOLDER = "journal"
_IN_A_FOLDER = 1_000


class Journal:
    def __init__(self, database: Database, blobs: Blobs) -> None:
        self._database, self._blobs = database, blobs
        self._seen: int | None = None
        """The highest count that Redis has told this process."""

    async def enter(self, number: int, entry: Fields) -> None:
        """The attempt may act once this returns."""
        content = json.dumps(entry, sort_keys=True).encode()
        with suppress(NotFound):
            if json.loads(await self._blobs.get(_path(number), ""))["token"] != entry["token"]:
                await self._database.run("note_loss", first=number, id=entry["id"])
                raise Unavailable("Redis has gone back to an earlier state.")
        await self._blobs.put(_path(number), content)
        self._seen = self._seen and max(self._seen, number)

    async def mend(self, prepare: Callable[[], Awaitable[None]]) -> None:
        """Holds in doubt whatever has acted and has been forgotten."""
        seen = self._seen
        last, first = await self._database.redis.hmget(key("journal"), "last", "lost_from")
        if first is None and (seen is None or int(last or 0) < seen):
            async for numbers in self._numbers_from(int(last or 0) + 1):
                await self._database.run("note_loss", first=numbers[0])
                break
            first = await self._database.redis.hget(key("journal"), "lost_from")
        if first is not None:
            await prepare()
            last = await self._hold_from(int(first))
        self._seen = int(last or 0)

    async def _hold_from(self, first: int) -> int:
        last, count = first, 0
        async for numbers in self._numbers_from(first):
            entries = [json.loads(await self._blobs.get(_path(each), "")) for each in numbers]
            await self._database.run("hold_forgotten", entries=entries)
            last, count = numbers[-1], count + len(entries)
            for entry in entries:
                log.warning("It had acted, and is held in doubt.", extra={"job": entry["id"]})
        log.error("Redis has gone back in time, and had forgotten %d attempts that acted.", count)
        await self._database.run("close_loss", first=first, last=last, attempts=count, by="deskq")
        return last

    async def _numbers_from(self, first: int) -> AsyncIterator[list[int]]:
        for folder in await self._folders():
            paths = (
                await self._blobs.paths_in(f"{FOLDER}/{folder}")
                if folder >= first // _IN_A_FOLDER
                else ()
            )
            numbers = (int(name) for path in paths if (name := path.rpartition("/")[2]).isdigit())
            if later := sorted(number for number in numbers if number >= first):
                yield later

    async def remove_old(self) -> None:
        """The latest folder always stays, since it tells how far Redis had come."""
        oldest_kept = time.time() - self._database.settings.keep_seconds
        for folder in (await self._folders())[:-1]:
            if await self._blobs.last_change_in(f"{FOLDER}/{folder}") > oldest_kept:
                return
            await self._blobs.remove_all_of(f"{FOLDER}/{folder}")

    async def _folders(self) -> list[int]:
        return sorted(map(int, await self._blobs.folders_in(FOLDER)))


def _path(number: int) -> str:
    return f"{FOLDER}/{number // _IN_A_FOLDER}/{number}"
