from deskq_api.auth.access import Routes
from deskq_api.auth.scope import KeyScope
from deskq_api.http.parameters import Caller, Use
from deskq_api.metrics.store import summarise
from deskq_api.services import Services
from deskq_schemas.job import Status
from deskq_schemas.summary import Summary
from deskq_schemas.usage import Usage

routes = Routes(tag="jobs")

# Tallies are kept for the whole fleet only. These jobs are few enough to count: one to a worker.
_IN_HAND: tuple[Status, ...] = "running", "needs_input"


@routes.get("/v1/summary", "read")
async def get_summary(use: Use, caller: Caller) -> Summary:
    if caller.key.is_limited:
        counts = {status: await _count_in_reach(status, use, caller) for status in _IN_HAND}
        return Summary(counts=counts, errors={}, usage=Usage(), partial=True)
    summary, _ = await summarise(use.database)
    return summary


async def _count_in_reach(status: Status, use: Services, caller: KeyScope) -> int:
    return sum([await caller.has_job(job) async for jobs in use.jobs.pages(status) for job in jobs])
