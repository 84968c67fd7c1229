"""A worker's own routes. What it may serve is decided by its key."""

from fastapi import Request, WebSocket

from deskq_api.auth.access import Routes
from deskq_api.auth.sessions import bearer_token
from deskq_api.http.parameters import Caller, Use
from deskq_api.workers.relay import relay
from deskq_schemas.job import Job
from deskq_schemas.protocol import Claim, Heartbeat, JobIds, Member, Pause, Standing, Terms

routes = Routes("/v1/fleet")


@routes.post("/heartbeat", "worker")
async def heartbeat(beat: Heartbeat, request: Request, use: Use) -> Standing:
    """409 while another process has its name."""
    found = await use.workers.heartbeat(request.state.key, beat)
    url = await use.redis_users.url_for(beat.name, bearer_token(request), found["queues"])
    return Standing(**found, lease_seconds=use.settings.lease_seconds, redis_url=url)


@routes.post("/claim", "worker")
async def claim(request: Claim, use: Use, caller: Caller) -> Job | None:
    return await use.workers.claim(caller.key, request) if await use.blobs.takes_work() else None


@routes.post("/deleted", "worker")
async def which_are_deleted(held: JobIds, use: Use) -> JobIds:
    """Of the jobs that a worker still has files of."""
    return JobIds(ids=list(await use.database.run("find_deleted", ids=held.ids)))


@routes.post("/pause", "worker", status_code=204)
async def pause(request: Pause, use: Use, caller: Caller) -> None:
    await use.workers.pause_itself(caller.key, request)


@routes.post("/sign-off", "worker", status_code=204)
async def sign_off(member: Member, use: Use, caller: Caller) -> None:
    await use.workers.sign_off(caller.key, member)


@routes.get("/terms", "worker")
async def terms(use: Use, caller: Caller) -> Terms:
    return Terms(pools=caller.key.pools, lease_seconds=use.settings.lease_seconds)


@routes.socket("/signals/{name}", "worker")
async def signals(name: str, socket: WebSocket, use: Use) -> None:
    """Each is empty, and says only "ask again", after a cancel, a pause, a decision or a viewer."""

    async def send() -> None:
        with use.changes.about(f"worker:{name}") as signal:
            while True:
                await socket.send_bytes(b"")
                await signal.wait()
                signal.clear()

    await relay(socket, send, use)
