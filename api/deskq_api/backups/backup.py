"""Makes a backup: Redis's records, and then the blobs, of which none is removed meanwhile."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from deskq_api.backups import snapshot
from deskq_api.backups.archive import BLOBS, RECORDS, Writer
from deskq_api.errors import NotFound
from deskq_api.files.blobs import PROBE
from deskq_api.redis.database import key, reaching
from deskq_api.services import Services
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
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            async for piece in pieces_of_backup(use):
                file.write(piece)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return int(await use.database.redis.zcard(key("jobs")))


async def pieces_of_backup(use: Services) -> AsyncIterator[bytes]:
    writer, made_at = Writer(), datetime.now(UTC)
    async with _nothing_removed(use):
        needs_blobs = await use.database.redis.exists(key("journal"), key("unthinned"))
        records = _pieces_of_records(writer, use.settings.redis_url)
        while (piece := await asyncio.to_thread(next, records, None)) is not None:
            yield piece
        async for paths in use.blobs.all_paths():
            needs_blobs = False
            for start in range(0, len(paths), _AT_ONCE):
                some = paths[start : start + _AT_ONCE]
                contents = await asyncio.gather(*(_content_at(use, path) for path in some))
                for path, content in zip(some, contents, strict=True):
                    if content is not None:
                        yield writer.add(BLOBS + path, content)
    if needs_blobs:
        raise DeskqError(
            "The blob store is empty. Give the API's DESKQ_BLOB_URL or DESKQ_DATA_DIR."
        )
    yield writer.finish({"version": VERSION, "made_at": made_at.isoformat(timespec="seconds")})
    await use.database.run("note_backup", made_at=round(made_at.timestamp() * 1000))


@asynccontextmanager
async def _nothing_removed(use: Services) -> AsyncIterator[None]:
    """Several backups may be under way."""
    own = secrets.token_hex(8)

    async def mark() -> None:
        await use.database.run("mark_backup", id=own, seconds=_MARK_SECONDS)

    async def keep_marked() -> NoReturn:
        while True:
            await asyncio.sleep(_MARK_SECONDS / 10)
            await mark()

    await mark()
    marking = asyncio.create_task(keep_marked())
    try:
        yield
        if marking.done():
            marking.result()
    finally:
        marking.cancel()
        await use.database.redis.srem(key("backing_up"), own)


def _pieces_of_records(writer: Writer, url: str) -> Iterator[bytes]:
    with reaching(url):
        for number, records in enumerate(snapshot.chunks_of_records(url)):
            yield writer.add(f"{RECORDS}{number}", snapshot.packed(records))


async def _content_at(use: Services, path: str) -> bytes | None:
    with suppress(NotFound):  # its removal had begun before the backup
        return None if path == PROBE else await use.blobs.get(path, "")
    return None
