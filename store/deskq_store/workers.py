"""The list of workers, and one worker's place in it."""

import json
import secrets
from collections.abc import Sequence

from deskq_schemas.version import VERSION, is_older
from deskq_schemas.worker import Worker, WorkerProfile, WorkerState
from deskq_store.database import Database
from deskq_store.lease import Lease
from deskq_store.queues import lane, pool_queue, worker_queue
from deskq_store.records import Fields, moment, read_job


class Workers:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self) -> list[Worker]:
        workers = map(read_worker, await self._database.run("list_workers"))
        return sorted(workers, key=lambda worker: worker.name)

    async def pause(self, name: str, reason: str) -> None:
        await self._database.run("pause_worker", name=name, reason=reason)

    async def resume(self, name: str) -> None:
        await self._database.run("pause_worker", name=name)


class Membership:
    """One process's use of a worker's name."""

    def __init__(
        self, database: Database, name: str, pools: Sequence[str], offers: Sequence[str] = ()
    ) -> None:
        self._database = database
        self._name = name
        self._instance = secrets.token_hex(8)
        plain = [worker_queue(name), *map(pool_queue, pools)]
        self.queues = plain + [lane(queue, offers) for queue in plain if offers]

    async def heartbeat(self, profile: WorkerProfile, trouble: str | None = None) -> bool:
        """Stay listed, and learn whether we are paused. `Conflict` if the name is taken."""
        reply = await self._database.run(
            "heartbeat",
            name=self._name,
            instance=self._instance,
            profile=profile.model_dump_json(),
            queues=self.queues,
            trouble=trouble,
        )
        return bool(reply["paused"])

    async def claim(self, token: str, woken_by: str) -> Lease | None:
        """Take the best ready job. Asking again with the same token gives the same job."""
        fields = await self._database.run(
            "claim",
            worker=self._name,
            instance=self._instance,
            queues=self.queues,
            woken_by=woken_by,
            token=token,
        )
        return Lease(self._database, read_job(fields), token) if fields else None

    async def sign_off(self) -> None:
        await self._database.run("sign_off", name=self._name, instance=self._instance)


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
    profile = json.loads(fields["profile"])
    return Worker(
        **profile,
        outdated=is_older(profile.get("version"), VERSION),
        state=state,
        paused="paused" in fields,
        reason=fields.get("paused") or fields.get("trouble"),
        job=fields.get("job"),
        last_job=fields.get("last_job"),
        lost_at=moment(fields["lost_at"]) if "lost_at" in fields else None,
        last_seen_at=moment(fields["last_seen_at"]),
    )
