import math
from datetime import UTC, datetime

from fastapi.responses import StreamingResponse

from deskq_api.auth.access import Routes
from deskq_api.backups.backup import pieces_of_backup
from deskq_api.errors import BlobsUnavailable
from deskq_api.files.blobs import INERT
from deskq_api.http.parameters import By, Use
from deskq_api.metrics.store import summarise
from deskq_api.redis.database import FULL, key
from deskq_api.redis.health import durability_faults, is_full, memory_of
from deskq_api.redis.records import moment
from deskq_schemas.storage import Storage

routes = Routes("/v1", tag="storage")

_TAR = "application/x-tar"


@routes.get("/storage", "admin")
async def get_storage(use: Use) -> Storage:
    summary, totals = await summarise(use.database)
    used, most = await memory_of(use.database)
    problems = [f"Redis: {fault}" for fault in await durability_faults(use.database)]
    problems += [FULL] * await is_full(use.database)
    try:
        await use.blobs.probe()
    except BlobsUnavailable as error:
        problems.append(str(error))
    backed_up_at = await use.database.redis.get(key("backed_up_at"))
    return Storage(
        problems=problems,
        jobs=sum(summary.counts.values()),
        redis_bytes=used,
        redis_most_bytes=None if math.isinf(most) else int(most),
        redis_losses=int(totals["redis"].get("losses", 0)),
        backed_up_at=backed_up_at and moment(backed_up_at),
    )


@routes.get(
    "/backup.tar",
    "admin",
    response_class=StreamingResponse,
    responses={200: {"content": {_TAR: {}}}},
)
async def download_backup(use: Use, by: By) -> StreamingResponse:
    """The file that `deskq backup` writes. It is made as it is sent."""
    await use.database.run("note_backup", by=by)
    name = f"deskq-{datetime.now(UTC):%Y-%m-%d}.tar"
    headers = INERT | {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(pieces_of_backup(use), headers=headers, media_type=_TAR)
