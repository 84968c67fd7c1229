"""A job as server-sent events: its history first, and then live."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import Header, Request, Response
from sse_starlette import EventSourceResponse, ServerSentEvent

from deskq_api.auth.access import Routes
from deskq_api.auth.middleware import is_still_let_in
from deskq_api.auth.store import WITHDRAWALS
from deskq_api.http.parameters import Use
from deskq_api.services import Services
from deskq_common.waiting import noticed
from deskq_schemas.errors import DeskqError

routes = Routes("/v1/jobs", tag="jobs")

_END = "end"


@routes.get("/{job_id}/events", "read", response_class=Response)
async def events(
    job_id: str,
    request: Request,
    use: Use,
    last_event_id: Annotated[str, Header(pattern=r"^([0-9]{1,9}|end)$")] = "0",
) -> Response:
    """A `step` event for each step once it has an outcome, and a `job` event for each status."""
    await use.jobs.get(job_id)
    if last_event_id == _END:
        return Response(status_code=204)  # which tells a browser not to reconnect again
    return EventSourceResponse(_stream(job_id, int(last_event_id), request, use))


async def _stream(
    job_id: str, sent: int, request: Request, use: Services
) -> AsyncIterator[ServerSentEvent]:
    state = None
    # If Redis goes away the stream just ends, and the client resumes it.
    with (
        suppress(DeskqError),
        use.changes.about(job_id) as change,
        use.changes.about(WITHDRAWALS, change),
    ):
        while not use.changes.is_closing and await is_still_let_in(request, use):
            job = await use.jobs.get(job_id)
            async for step in use.jobs.steps(job, after=sent):
                if step.outcome is None:
                    break
                sent = step.number
                yield ServerSentEvent(step.model_dump_json(), event="step", id=str(sent))
            if state != (state := (job.status, job.attempt, job.pending)):
                event_id = _END if job.ended else str(sent)
                yield ServerSentEvent(job.model_dump_json(), event="job", id=event_id)
            if job.ended:
                return
            await noticed(change, 60)
