"""A Redis user for each worker, who can take that worker's wake-ups and do nothing else.

Redis forgets its users when it restarts, so each heartbeat makes its worker's anew. The password
is derived from the worker's key, so every API process gives the same, and none is stored.
"""

import hmac
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from redis.asyncio import ConnectionPool, Redis
from redis.asyncio.connection import parse_url
from redis.exceptions import AuthenticationError, ResponseError

from deskq_api.errors import Forbidden, Unavailable
from deskq_api.redis.database import Database, key, reaching
from deskq_api.workers.store import Workers
from deskq_common.wakeups import address_of, celery_queue
from deskq_schemas.errors import DeskqError

COMMANDS = "+brpop", "+ping", "+select"
_RIGHTS = " ".join([f"~{celery_queue('*')}", *COMMANDS])
OPEN_TO_ALL = (
    "Redis asks for no password, so any worker's machine can read and change every job. "
    "Put `requirepass` in redis.conf, and the password in DESKQ_REDIS_URL."
)
_HARMLESS_OPTIONS = "db", "ssl_ca_certs", "ssl_cert_reqs", "ssl_check_hostname"
_KEPT_WHILE_SILENT = timedelta(minutes=1)


class RedisUsers:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._own: dict[str, Any] = dict(parse_url(database.url))
        self._given = given = database.settings.worker_redis_url
        self._supplied = _credentials(dict(parse_url(given))) if given else {}
        self._prefix = f"deskq.{self._own.get('db', 0)}."  # users are the whole server's

    async def url_for(self, worker: str, worker_key: str, queues: Sequence[str]) -> str:
        if self._given and self._supplied:
            return self._given
        user = self._prefix + worker
        password = hmac.new(worker_key.encode(), user.encode(), "sha256").hexdigest()
        rules = ["reset", "on", f">{password}", *(f"~{celery_queue(each)}" for each in queues)]
        await self._acl("SETUSER", user, *rules, *COMMANDS)
        url = urlsplit(self._given or self._database.url)
        options = [each for each in parse_qsl(url.query) if each[0] in _HARMLESS_OPTIONS]
        place = f"{user}:{password}@{address_of(url.geturl())}"
        return url._replace(netloc=place, query=urlencode(options)).geturl()

    async def remove_unused(self) -> None:
        """Which also ends their connections."""
        with suppress(Forbidden):
            # In this order, since a heartbeat lists its worker before it makes its user.
            users = {user for user in await self._acl("USERS") if user.startswith(self._prefix)}
            for worker in await Workers(self._database).all() if users else ():
                is_recent = datetime.now(UTC) - worker.last_seen_at < _KEPT_WHILE_SILENT
                if worker.key and (is_recent or worker.state != "offline"):
                    users.discard(self._prefix + worker.name)
            if users:
                await self._acl("DELUSER", *users)

    async def require_harmless(self) -> None:
        if self._supplied and await self._reaches_jobs(self._supplied):
            raise DeskqError(
                "The user in DESKQ_WORKER_REDIS_URL can reach jobs, and workers are given it. "
                f"Make one with only these rights: {_RIGHTS}"
            )

    async def is_open_to_all(self) -> bool:
        return await self._reaches_jobs({})

    async def _reaches_jobs(self, credentials: dict[str, Any]) -> bool:
        place = {name: self._own[name] for name in self._own.keys() - _credentials(self._own)}
        probes = ("HGETALL", key("job", "none")), ("BRPOP", key("steps", "none"), "0.01")
        async with Redis.from_pool(ConnectionPool(**place, **credentials)) as redis:
            for probe in probes:
                with reaching(self._database.url), suppress(AuthenticationError, ResponseError):
                    await redis.execute_command(*probe)  # type: ignore[no-untyped-call]
                    return True
        return False

    async def _acl(self, *command: str) -> Any:
        try:
            return await self._database.redis.execute_command("ACL", *command)
        except Unavailable as error:
            if not isinstance(error.__cause__, ResponseError) or "BUSY" in str(error):
                raise
        raise Forbidden(
            "Redis does not let the API make a user for this worker. Make one with the rights "
            f"{_RIGHTS}, and give the API its address as DESKQ_WORKER_REDIS_URL."
        )


def _credentials(options: dict[str, Any]) -> dict[str, str]:
    return {name: options[name] for name in ("username", "password") if options.get(name)}
