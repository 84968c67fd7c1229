from deskq_api.auth.access import Routes
from deskq_api.http.parameters import Use
from deskq_api.redis.health import require_room

routes = Routes(tag="health")


@routes.get("/healthz", "anyone")
async def alive() -> dict[str, str]:
    """The process runs."""
    return {"status": "ok"}


@routes.get("/readyz", "anyone")
async def ready(use: Use) -> dict[str, str]:
    """Redis answers and has room, and the blob store can be written. A 503 says which does not."""
    await require_room(use.database)
    await use.blobs.probe()
    return {"status": "ok"}
