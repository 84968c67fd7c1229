from deskq_api.auth.access import Routes
from deskq_api.http.parameters import Caller, Use
from deskq_schemas.base import Page
from deskq_schemas.worker import Worker

routes = Routes("/v1/workers", tag="workers")


@routes.get("", "read")
async def list_workers(use: Use, caller: Caller) -> Page[Worker]:
    return Page(items=list(filter(caller.has_worker, await use.workers.all())))


@routes.post("/{name}/pause", "admin")
async def pause(name: str, use: Use) -> Worker:
    """The worker finishes the job in hand and takes no other, also after a restart."""
    return await use.workers.pause(name, "Someone paused it.")


@routes.post("/{name}/resume", "admin")
async def resume(name: str, use: Use) -> Worker:
    return await use.workers.pause(name, reason=None)
