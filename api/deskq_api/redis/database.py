"""The connection to Redis, and the running of Lua transitions over it."""

import asyncio
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import redis
from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.commands.core import AsyncScript

from deskq_api.errors import REFUSALS, NewerFormat, Unavailable
from deskq_api.redis.wakeups import WakeUps
from deskq_api.settings import ApiSettings
from deskq_schemas.errors import DeskqError

FORMAT = "2"
FULL = (
    "Redis has reached its maxmemory, so it takes no new work. Accepted work goes on. "
    "Raise maxmemory, or delete ended jobs and batches."
)
# Set by a task whose calls may wait for those of others, as one of a crowd of long polls can.
GIVES_WAY = ContextVar("gives_way", default=False)

_CONNECTIONS = 6
_FLAGS = {"reads": " flags=no-writes", "writes": " flags=allow-oom", "adds": ""}
_REFUSAL = re.compile(r"REFUSED (\w+) <(.*)>")


def key(*parts: str) -> str:
    return ":".join(("deskq", *parts))


def _scripts(client: Redis) -> dict[str, AsyncScript]:
    """By the name of each transition, the script for its kind. Each holds all of the Lua."""
    common = Path(__file__).with_name("common.lua")
    domains = sorted(set(common.parents[1].glob("*/*.lua")) - {common})
    lua = common.read_text("utf-8") + "".join(f"do\n{p.read_text('utf-8')}end\n" for p in domains)
    scripts: dict[str, AsyncScript] = {}
    for kind, flags in _FLAGS.items():
        run = f"local result = {kind}[args.transition]()\nBatches.settle()\n"
        script = AsyncScript(
            client, f"#!lua{flags}\n{lua}{run}return Workers.with_wake_ups(result)"
        )
        scripts |= dict.fromkeys(re.findall(rf"^function {kind}\.(\w+)", lua, re.MULTILINE), script)
    return scripts


def is_answering(url: str) -> bool:
    """False also while Redis is still loading its data."""
    with suppress(exceptions.RedisError), redis.Redis.from_url(url, socket_timeout=1) as client:
        return bool(client.ping())
    return False


class _Patient(Redis):
    """A call waits its turn for as long as Redis answers those before it, and no longer."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._turns = asyncio.Semaphore(_CONNECTIONS - 1)  # one is for the notices
        self._turns_of_those_giving_way = asyncio.Semaphore(_CONNECTIONS - 2)
        self._failure: exceptions.RedisError | None = None

    async def execute_command(self, *arguments: Any, **options: Any) -> Any:
        known_failure = self._failure
        lane = self._turns_of_those_giving_way if GIVES_WAY.get() else nullcontext()
        async with lane, self._turns:
            if self._failure and self._failure is not known_failure:
                raise type(self._failure)(*self._failure.args)
            try:
                return await super().execute_command(*arguments, **options)  # type: ignore[no-untyped-call]
            except (exceptions.TimeoutError, exceptions.ConnectionError) as error:
                self._failure = error
                raise


class Database:
    def __init__(self, settings: ApiSettings) -> None:
        self.settings = settings
        self.address = urlsplit(settings.redis_url).netloc.rpartition("@")[2]
        # Short enough that a renewal stuck on a dead connection is tried again within its lease.
        timeout = min(2, settings.lease_seconds / 3)
        pool = BlockingConnectionPool.from_url(
            settings.redis_url,
            max_connections=_CONNECTIONS,
            timeout=2,
            socket_timeout=timeout,
            socket_connect_timeout=timeout,
            socket_keepalive=True,
            decode_responses=True,
            retry=Retry(NoBackoff(), 1, supported_errors=(exceptions.ConnectionError,)),
        )
        self.redis: Any = _Patient.from_pool(pool)
        self.wake_ups = WakeUps(settings.redis_url)
        self._scripts = _scripts(self.redis)

    async def open(self) -> None:
        """Check that Redis answers, and that its contents are in a format that we can read."""
        with self.reaching():
            version = (await self.redis.info("server"))["redis_version"]
            if int(str(version).split(".")[0]) < 7:
                raise DeskqError(f"deskq needs Redis 7 or later; {self.address} is {version}.")
            if int(found := await self.redis.get(key("format")) or FORMAT) > int(FORMAT):
                raise NewerFormat(found)

    async def close(self) -> None:
        await self.wake_ups.close()
        await self.redis.aclose()

    async def ping(self) -> None:
        with self.reaching():
            await self.redis.ping()

    async def run(self, transition: str, /, **arguments: Any) -> Any:
        """Run one transition, then send the wake-ups that it found lacking."""
        given = {name: value for name, value in arguments.items() if value is not None}
        given |= {"transition": transition, "format": FORMAT}
        given["lease_ms"] = round(self.settings.lease_seconds * 1000)
        given["max_queued"] = self.settings.max_queued
        given["keep_ms"] = round(self.settings.keep_seconds * 1000)
        with self.reaching():
            try:
                reply = json.loads(await self._scripts[transition](args=[json.dumps(given)]))
            except exceptions.TimeoutError:
                # Its idle neighbours are likely half-open too, and each would cost a timeout.
                await self.redis.connection_pool.disconnect(inuse_connections=False)
                raise
        self.wake_ups.send(reply["wake"])
        return reply.get("result")

    @contextmanager
    def reaching(self) -> Iterator[None]:
        """Turn redis-py's exceptions into the store's."""
        try:
            yield
        except exceptions.RedisError as error:
            if refusal := _REFUSAL.search(str(error)):
                raise REFUSALS[refusal[1]](refusal[2]) from None
            if isinstance(error, exceptions.OutOfMemoryError):
                raise Unavailable(FULL) from None
            if "user_script" in str(error):
                raise  # a bug of ours, which waiting will not mend
            raise Unavailable(
                f"Redis at {self.address} is unavailable: {str(error).rstrip('.')}. "
                "Check that it runs, and that DESKQ_REDIS_URL is right."
            ) from error
