from fastapi import APIRouter

from deskq_api.auth.access import open_to
from deskq_api.errors import Unavailable
from deskq_api.redis.memory import memory_of
from deskq_api.services import Use

router = APIRouter(tags=["health"])


@router.get("/healthz")
@open_to("anyone")
async def alive() -> dict[str, str]:
    """The process runs."""
    return {"status": "ok"}


@router.get("/readyz")
@open_to("anyone")
async def ready(use: Use) -> dict[str, str]:
    """Redis answers and has room, and the blob store can be written. A 503 says which does not."""
    if trouble := (await memory_of(use.database)).trouble:
        raise Unavailable(trouble)
    await use.blobs.probe()
    return {"status": "ok"}
