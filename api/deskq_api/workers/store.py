"""The list of workers, and one worker's place in it."""

import json
from typing import Any

from deskq_api.errors import Forbidden, Invalid
from deskq_api.jobs.records import lane, pool_queue, read_job, worker_queue
from deskq_api.redis.database import Store
from deskq_api.redis.records import Fields, digest, moment, readable_json
from deskq_schemas import limits
from deskq_schemas.api_key import ApiKey
from deskq_schemas.base import storable
from deskq_schemas.job import Job
from deskq_schemas.protocol import Claim, Heartbeat, Member, Pause
from deskq_schemas.worker import Worker, WorkerState


class Workers(Store):
    async def all(self) -> list[Worker]:
        workers = map(read_worker, await self._run("list_workers"))
        return sorted(workers, key=lambda worker: worker.name)

    async def pause(self, name: str, reason: str | None) -> Worker:
        """With no reason, it is resumed."""
        await self._run("pause_worker", name=name, reason=reason)
        return next(worker for worker in await self.all() if worker.name == name)

    async def heartbeat(self, key: ApiKey, beat: Heartbeat) -> dict[str, Any]:
        """Its pools and its queues, whether it is paused, and whether it has work."""
        pools = beat.pools or key.pools or ["default"]
        if beyond := [pool for pool in pools if key.pools and pool not in key.pools]:
            raise Forbidden(f"The key {key.name} is not for the pool {beyond[0]}. Check --pool.")
        plain = [worker_queue(beat.name), *map(pool_queue, pools)]
        queues = plain + [lane(queue, beat.offers) for queue in plain if beat.offers]
        own = {"name": beat.name, "pools": pools, "offers": beat.offers}
        profile = json.dumps(json.loads(readable_json(beat.profile)) | own)
        if len(profile) > limits.OBJECT_BYTES:
            raise Invalid(f"A worker's description may take {limits.OBJECT_BYTES:,} bytes.")
        given = {"profile": profile, "trouble": beat.trouble and storable(beat.trouble[:2_000])}
        found = await self._as_member(
            "heartbeat", key, beat, queues=queues, key_pools=key.pools, **given
        )
        return {"pools": pools, "queues": queues, **found}

    async def claim(self, key: ApiKey, claim: Claim) -> Job | None:
        """Take the best ready job. Asking again with the same token gives the same job."""
        fields = await self._as_member("claim", key, claim, token=digest(claim.token))
        return read_job(fields) if fields else None

    async def pause_itself(self, key: ApiKey, pause: Pause) -> None:
        await self._as_member("pause_worker", key, pause, reason=storable(pause.reason[:2_000]))

    async def sign_off(self, key: ApiKey, member: Member) -> None:
        await self._as_member("sign_off", key, member)

    async def _as_member(self, script: str, key: ApiKey, member: Member, **arguments: Any) -> Any:
        own = {"key": key.name, "name": member.name, "instance": digest(member.instance)}
        return await self._run(script, **own, **arguments)


def read_worker(fields: Fields) -> Worker:
    state: WorkerState = "idle"
    if not fields["alive"]:
        state = "offline"
    elif "job" in fields:
        state = "busy"
    elif "paused" in fields:
        state = "paused"
    elif "trouble" in fields:
        state = "unhealthy"
    return Worker(
        **json.loads(fields["profile"]),
        key=fields.get("key"),
        state=state,
        paused="paused" in fields,
        reason=fields.get("paused") or fields.get("trouble"),
        job=fields.get("job"),
        last_job=fields.get("last_job"),
        lost_at=moment(fields["lost_at"]) if "lost_at" in fields else None,
        last_seen_at=moment(fields["last_seen_at"]),
    )
