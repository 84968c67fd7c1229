"""Watching a job's desktop, and taking it over."""

import secrets

from fastapi import APIRouter, Request, WebSocket

from deskq_api.attempts.tokens import Held
from deskq_api.auth.access import open_to
from deskq_api.auth.scope import Caller
from deskq_api.errors import Conflict
from deskq_api.http.parameters import IdempotencyKey, digest
from deskq_api.live.viewer import Viewer
from deskq_api.services import Use
from deskq_api.workers.relay import relay
from deskq_schemas.job import Job
from deskq_schemas.takeover import Handback, Takeover

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])
sockets = APIRouter(prefix="/v1/jobs")
for_attempts = APIRouter(prefix="/v1/attempts/{job_id}/{attempt}", include_in_schema=False)

_STOPPING_SECONDS = 12  # more than the longest `wait`
_NO_MESSAGE = "I have finished. Go on with the task."


@router.post("/{job_id}/takeover")
@open_to("review")
async def take_over(
    job_id: str, use: Use, caller: Caller, idempotency_key: IdempotencyKey
) -> Takeover:
    """Held until the agent has stopped. 409 while someone else has control."""
    control = digest(idempotency_key) or secrets.token_hex(16)
    await use.live.take_over(job_id, control, caller.key.name)
    job = await use.changes.until(
        job_id,
        _STOPPING_SECONDS,
        lambda: use.jobs.get(job_id),
        lambda job: bool(job.pending) or not job.taken_over,
    )
    if not (job.taken_over and await use.live.hold(job_id, control)):
        raise Conflict(f"The job is {job.status}, and its desktop is not yours.")
    return Takeover(**dict(job), control=control)


@router.post("/{job_id}/handback")
@open_to("review")
async def hand_back(
    job_id: str,
    use: Use,
    caller: Caller,
    idempotency_key: IdempotencyKey,
    request: Handback | None = None,
) -> Job:
    """The model is told `message`, and goes on from the screen as it is."""
    message = ((request and request.message) or "").strip() or _NO_MESSAGE
    once = digest(idempotency_key) or secrets.token_hex(16)
    return await use.live.hand_back(job_id, message, once, caller.key.name)


@sockets.websocket("/{job_id}/live")
@open_to("read")
async def live(job_id: str, socket: WebSocket, use: Use) -> None:
    await Viewer(socket, job_id, use).run()


@for_attempts.put("/frame")
@open_to("lease_holder")
async def put_frame(job_id: str, request: Request, use: Use) -> bool:
    """Says whether anyone is still watching."""
    return bool(await use.live.send("frames", job_id, await request.body()))


@for_attempts.websocket("/input")
@open_to("lease_holder")
async def pass_input(socket: WebSocket, lease: Held, use: Use) -> None:
    async def send() -> None:
        async with use.live.listening("input", lease.job_id) as messages:
            await socket.send_bytes(b"")  # it will miss nothing from here on
            async for message in messages:
                await lease.check()  # or it would hear what is typed for the next attempt
                await socket.send_bytes(message)

    await relay(socket, send, use)
