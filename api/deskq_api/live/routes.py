"""Watching a job's desktop, and taking it over."""

from fastapi import Request, WebSocket

from deskq_api.auth.access import ATTEMPT, Routes
from deskq_api.errors import Conflict
from deskq_api.http.parameters import By, Held, Once, Use
from deskq_api.live.viewer import Viewer
from deskq_api.workers.relay import relay
from deskq_schemas.job import Job
from deskq_schemas.takeover import Handback, Takeover

routes = Routes("/v1/jobs", tag="jobs")
for_attempts = Routes(ATTEMPT)

_STOPPING_SECONDS = 12  # more than the longest `wait`
_NO_MESSAGE = "I have finished. Go on with the task."


@routes.post("/{job_id}/takeover", "review")
async def take_over(job_id: str, use: Use, by: By, control: Once) -> Takeover:
    """Held until the agent has stopped. 409 while someone else has control."""
    await use.live.take_over(job_id, control, by)
    job = await use.changes.until(
        job_id,
        _STOPPING_SECONDS,
        lambda: use.jobs.get(job_id),
        lambda job: bool(job.pending) or not job.taken_over,
    )
    if not (job.taken_over and await use.live.hold(job_id, control)):
        raise Conflict(f"The job is {job.status}, and its desktop is not yours.")
    return Takeover(**dict(job), control=control)


@routes.post("/{job_id}/handback", "review")
async def hand_back(
    job_id: str, use: Use, by: By, once: Once, request: Handback | None = None
) -> Job:
    """The model is told `message`, and goes on from the screen as it is. 409 while someone else
    has control."""
    request = request or Handback()
    message = (request.message or "").strip() or _NO_MESSAGE
    return await use.live.hand_back(job_id, message, request.control, once, by)


@routes.socket("/{job_id}/live", "read")
async def live(job_id: str, socket: WebSocket, use: Use) -> None:
    await Viewer(socket, job_id, use).run()


@for_attempts.put("/frame", "lease_holder")
async def put_frame(job_id: str, request: Request, use: Use) -> bool:
    """Says whether anyone is still watching."""
    return bool(await use.live.send("frames", job_id, await request.body()))


@for_attempts.socket("/input", "lease_holder")
async def pass_input(socket: WebSocket, lease: Held, use: Use) -> None:
    async def send() -> None:
        async with use.live.listening("input", lease.job_id) as messages:
            await socket.send_bytes(b"")  # it will miss nothing from here on
            async for message in messages:
                await lease.check()  # or it would hear what is typed for the next attempt
                await socket.send_bytes(message)

    await relay(socket, send, use)
