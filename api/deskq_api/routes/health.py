from fastapi import APIRouter

from deskq_api.access import open_to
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
    """Redis answers too."""
    await use.database.ping()
    return {"status": "ok"}
