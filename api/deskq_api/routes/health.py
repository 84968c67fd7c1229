from fastapi import APIRouter

from deskq_api.services import Use

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """The process runs."""
    return {"status": "ok"}


@router.get("/readyz")
async def ready(use: Use) -> dict[str, str]:
    """Redis answers too."""
    await use.database.ping()
    return {"status": "ok"}
