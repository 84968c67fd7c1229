from fastapi import APIRouter

from deskq_api.auth.access import open_to
from deskq_api.auth.scope import Caller
from deskq_api.services import Services, Use
from deskq_schemas.base import Page
from deskq_schemas.worker import Worker

router = APIRouter(prefix="/v1/workers", tags=["workers"])


@router.get("")
@open_to("read")
async def list_workers(use: Use, caller: Caller) -> Page[Worker]:
    return Page(items=list(filter(caller.has_worker, await use.workers.all())))


@router.post("/{name}/pause")
@open_to("admin")
async def pause(name: str, use: Use) -> Worker:
    """The worker finishes the job in hand and takes no other, also after a restart."""
    await use.workers.pause(name, "Someone paused it.")
    return await _named(name, use)


@router.post("/{name}/resume")
@open_to("admin")
async def resume(name: str, use: Use) -> Worker:
    await use.workers.resume(name)
    return await _named(name, use)


async def _named(name: str, use: Services) -> Worker:
    return next(worker for worker in await use.workers.all() if worker.name == name)
