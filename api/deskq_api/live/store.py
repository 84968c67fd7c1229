"""A running job's screen and a person's input. They pass through Redis, and are never stored."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Literal

from redis.asyncio import Redis

from deskq_api.jobs.records import read_job
from deskq_api.redis.database import Database, Store, key, reaching
from deskq_schemas.job import Job

CONTROL_SECONDS = 5
"""For which a person's control outlasts the last sign of their socket."""

Channel = Literal["frames", "input"]


class Live(Store):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        # Connections of its own, so that no frame holds a transition up.
        self._channels: Any = Redis.from_url(database.url, socket_timeout=2, socket_keepalive=True)

    async def send(self, channel: Channel, job_id: str, message: bytes) -> int:
        """Says how many are listening."""
        with reaching(self._database.url):
            return int(await self._channels.publish(key(channel, job_id), message))

    @asynccontextmanager
    async def listening(self, channel: Channel, job_id: str) -> AsyncIterator[AsyncIterator[bytes]]:
        async def messages() -> AsyncIterator[bytes]:
            while True:
                with reaching(self._database.url):
                    message = await subscription.get_message(timeout=1)
                if message and message["type"] == "message":
                    yield message["data"]

        async with self._channels.pubsub() as subscription:
            with reaching(self._database.url):
                await subscription.subscribe(key(channel, job_id))
                await subscription.get_message(timeout=2)  # its confirmation
            yield messages()

    async def tell_of_viewer(self, worker: str) -> None:
        await self._redis.publish(key("changes"), f"worker:{worker}")

    async def take_over(self, job_id: str, control: str, by: str) -> None:
        """`Conflict` while someone else has control."""
        await self._run("take_over", id=job_id, control=control, ms=CONTROL_SECONDS * 1000, by=by)

    async def hold(self, job_id: str, control: str, seconds: int = CONTROL_SECONDS) -> bool:
        return bool(await self._run("hold_control", id=job_id, control=control, ms=seconds * 1000))

    async def hand_back(
        self, job_id: str, message: str, control: str | None, once: str, by: str
    ) -> Job:
        given = {"message": message, "control": control, "once": once, "by": by}
        return read_job(await self._run("hand_back", id=job_id, **given))

    async def close(self) -> None:
        await self._channels.aclose()
