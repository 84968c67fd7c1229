"""The connection to Redis, and the running of Lua transitions over it."""

import asyncio
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import redis
from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.commands.core import AsyncScript

from deskq_api.errors import REFUSALS, NewerFormat, Unavailable
from deskq_api.redis.wakeups import WakeUps
from deskq_api.settings import ApiSettings
from deskq_common.wakeups import address_of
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


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Turn redis-py's exceptions into ours."""
    try:
        yield
    except exceptions.RedisError as error:
        if refusal := _REFUSAL.search(str(error)):
            raise next(k for k in REFUSALS if REFUSALS[k][1] == refusal[1])(refusal[2]) from None
        if isinstance(error, exceptions.OutOfMemoryError):
            raise Unavailable(FULL) from None
        if isinstance(error, exceptions.NoScriptError) or "user_script" in str(error):
            raise  # redis-py loads the first, and the second is a bug that waiting will not mend
        raise Unavailable(
            f"Redis at {address_of(url)} is unavailable: {str(error).rstrip('.')}. "
            "Check that it runs, and that DESKQ_REDIS_URL is right."
        ) from error


class _Patient(Redis):
    """A call waits its turn for as long as Redis answers those before it, and no longer."""

    def __init__(self, url: str, timeout: float) -> None:
        pool = BlockingConnectionPool.from_url(
            url,
            max_connections=_CONNECTIONS,
            timeout=2,
            socket_timeout=timeout,
            socket_connect_timeout=timeout,
            socket_keepalive=True,
            decode_responses=True,
            retry=Retry(NoBackoff(), 1, supported_errors=(exceptions.ConnectionError,)),
        )
        super().__init__(connection_pool=pool)
        self._url = url
        self._turns = asyncio.Semaphore(_CONNECTIONS - 1)  # one is for the notices
        self._turns_of_those_giving_way = asyncio.Semaphore(_CONNECTIONS - 2)
        self._failure: exceptions.RedisError | None = None

    async def execute_command(self, *arguments: Any, **options: Any) -> Any:
        known_failure = self._failure
        lane = self._turns_of_those_giving_way if GIVES_WAY.get() else nullcontext()
        async with lane, self._turns:
            with reaching(self._url):
                if self._failure and self._failure is not known_failure:
                    raise type(self._failure)(*self._failure.args)
                try:
                    return await super().execute_command(*arguments, **options)  # type: ignore[no-untyped-call]
                except (exceptions.TimeoutError, exceptions.ConnectionError) as error:
                    self._failure = error
                    # Its idle neighbours are likely half-open too, and each would cost a timeout.
                    await self.connection_pool.disconnect(inuse_connections=False)
                    raise


class Database:
    def __init__(self, settings: ApiSettings) -> None:
        self.settings, self.url = settings, settings.redis_url
        # Short enough that a renewal stuck on a dead connection is tried again within its lease.
        self.redis: Any = _Patient(self.url, timeout=min(2, settings.lease_seconds / 3))
        self._wake_ups = WakeUps(self.url)
        self._scripts = _scripts(self.redis)
        self.is_restoring = False

    async def open(self) -> None:
        """Check that Redis answers, and that its contents are in a format that we can read."""
        version = (await self.redis.info("server"))["redis_version"]
        if int(str(version).split(".")[0]) < 7:
            raise DeskqError(f"deskq needs Redis 7 or later; {address_of(self.url)} is {version}.")
        if int(found := await self.redis.get(key("format")) or FORMAT) > int(FORMAT):
            raise NewerFormat(found)

    async def close(self) -> None:
        await self._wake_ups.close()
        await self.redis.aclose(close_connection_pool=True)

    async def run(self, transition: str, /, **arguments: Any) -> Any:
        """Run one transition, then send the wake-ups that it found lacking."""
        given = {name: value for name, value in arguments.items() if value is not None}
        given |= {"transition": transition, "format": FORMAT, "is_restoring": self.is_restoring}
        given["lease_ms"] = round(self.settings.lease_seconds * 1000)
        given["keep_ms"] = round(self.settings.keep_seconds * 1000)
        given["max_queued"] = self.settings.max_queued
        reply = json.loads(await self._scripts[transition](args=[json.dumps(given)]))
        self._wake_ups.send(reply["wake"])
        return reply.get("result")


class Store:
    """One domain's part of Redis."""

    def __init__(self, database: Database) -> None:
        self._database, self._redis, self._run = database, database.redis, database.run
