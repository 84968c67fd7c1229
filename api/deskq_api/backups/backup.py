"""Writes a backup: Redis's records, and then the blobs, of which none is removed meanwhile."""

import asyncio
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, NoReturn

from deskq_api.backups import snapshot
from deskq_api.backups.archive import BLOBS, RECORDS, Writer
from deskq_api.errors import NotFound
from deskq_api.files.blobs import PROBE
from deskq_api.redis.database import key, reaching
from deskq_api.services import Services
from deskq_common.waiting import first_of
from deskq_schemas.errors import DeskqError
from deskq_schemas.version import VERSION

_MARK_SECONDS = 30
_AT_ONCE = 8


async def back_up(use: Services, path: Path) -> int:
    """Gives the number of jobs. The file is there only once it is whole."""
    await use.database.open()
    if not await use.database.redis.exists(key("format")):
        raise DeskqError("This Redis holds nothing of deskq's. Check DESKQ_REDIS_URL.")
    draft = path.with_name(f"{path.name}.partial")
    try:
        await use.database.redis.set(key("backing_up"), 1, ex=_MARK_SECONDS)
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            await first_of(_write(use, file), _keep_marked(use))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
        await use.database.redis.delete(key("backing_up"))
    return int(await use.database.redis.zcard(key("jobs")))


async def _keep_marked(use: Services) -> NoReturn:
    while True:
        await asyncio.sleep(_MARK_SECONDS / 10)
        await use.database.redis.set(key("backing_up"), 1, ex=_MARK_SECONDS)


async def _write(use: Services, file: IO[bytes]) -> None:
    writer, made_at = Writer(file), datetime.now(UTC).isoformat(timespec="seconds")
    needs_blobs = await use.database.redis.exists(key("journal"), key("unthinned"))
    await asyncio.to_thread(_write_records, writer, use.settings.redis_url)
    has_blobs = False
    async for paths in use.blobs.all_paths():
        has_blobs = True
        for start in range(0, len(paths), _AT_ONCE):
            await asyncio.gather(*(_copy(use, writer, p) for p in paths[start : start + _AT_ONCE]))
    if needs_blobs and not has_blobs:
        raise DeskqError(
            "The blob store is empty. Give the API's DESKQ_BLOB_URL or DESKQ_DATA_DIR."
        )
    writer.finish({"version": VERSION, "made_at": made_at})


def _write_records(writer: Writer, url: str) -> None:
    with reaching(url):
        for number, records in enumerate(snapshot.chunks_of_records(url)):
            writer.add(f"{RECORDS}{number}", snapshot.packed(records))


async def _copy(use: Services, writer: Writer, path: str) -> None:
    with suppress(NotFound):  # its removal had begun before the backup
        if path != PROBE:
            writer.add(BLOBS + path, await use.blobs.get(path, ""))
