from fastapi import APIRouter

from deskq_api.access import open_to
from deskq_api.services import Use
from deskq_schemas.summary import Summary
from deskq_store.statistics import summarise

router = APIRouter(tags=["jobs"])


@router.get("/v1/summary")
@open_to("read")
async def get_summary(use: Use) -> Summary:
    summary, _ = await summarise(use.database)
    return summary
