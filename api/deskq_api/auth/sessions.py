"""Who is let in: a program with a key, or a browser that has signed in with one."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass, field
from typing import Literal, NoReturn

from starlette.requests import HTTPConnection

from deskq_api.auth.store import WITHDRAWALS, ApiKeys
from deskq_api.errors import Forbidden
from deskq_api.redis.database import Database, key
from deskq_api.redis.notices import Notices
from deskq_common.settings import keys_in
from deskq_common.waiting import noticed
from deskq_schemas.api_key import FROM_SETTINGS, WORKERS_FROM_SETTINGS, ApiKey

TicketKind = Literal["link", "session"]

LIFETIMES: dict[TicketKind, int] = {"link": 3600, "session": 12 * 3600}
KEY_PREFIX = "deskq_"

_REMEMBERED_SECONDS = 10  # if the notice of a withdrawal is lost
_ADMINISTRATOR = ApiKey(name=FROM_SETTINGS, role="admin")
_WORKER = ApiKey(name=WORKERS_FROM_SETTINGS, role="worker")


def bearer_token(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def cookie_name(request: HTTPConnection) -> str:
    # All ports of a host share their cookies, and two fleets must not sign each other out.
    host = request.headers.get("host", "")
    return f"deskq_{hashlib.sha256(host.encode()).hexdigest()[:8]}"


def is_from_our_page(request: HTTPConnection) -> bool:
    """SameSite alone would let in a page on another port or subdomain."""
    host = request.headers.get("host")
    return request.headers.get("origin") in (f"http://{host}", f"https://{host}")


def key_digest(key: str) -> str:
    """A stored key is long and random, so a quick hash is enough."""
    return hashlib.sha256(key.encode()).hexdigest()


@dataclass(frozen=True)
class Holder:
    key: ApiKey
    configured: str = field(default="", repr=False)
    """The key itself, if it is in the settings."""
    digest: str = ""
    """Or else that under which it is stored."""


class Sessions:
    """A ticket is stored as a digest, so Redis holds nothing that signs anyone in. It is signed
    with a configured key, or names a stored one, so a withdrawn key takes its sessions along."""

    def __init__(self, database: Database) -> None:
        self._redis, self._stored = database.redis, ApiKeys(database)
        self._configured = keys_in(database.settings.api_key)
        self._of_workers = keys_in(database.settings.worker_key)
        self._workers: dict[str, ApiKey] = {}

    async def holder_of(self, offered: str) -> Holder | None:
        for role, keys in ((_WORKER, self._of_workers), (_ADMINISTRATOR, self._configured)):
            # Every key is compared, in constant time, so that timing tells nothing about any.
            if sum(hmac.compare_digest(offered.encode(), each.encode()) for each in keys):
                return Holder(role, configured=offered)
        return await self._holder(key_digest(offered)) if offered.startswith(KEY_PREFIX) else None

    async def issue(self, kind: TicketKind, holder: Holder) -> str:
        if holder.key.role == "worker":
            raise Forbidden("A worker's key signs nobody in.")
        ticket = secrets.token_urlsafe(32)
        await self._redis.set(
            _place(kind, ticket, holder.configured), holder.digest, ex=LIFETIMES[kind]
        )
        return ticket

    async def use_up(self, kind: TicketKind, ticket: str) -> Holder | None:
        """Whose the ticket was, if it was still good."""
        holder = await self._owner(kind, ticket)
        is_first = holder and await self._redis.delete(_place(kind, ticket, holder.configured))
        if is_first and kind == "session":
            await self._redis.publish(key("changes"), WITHDRAWALS)
        return holder if is_first else None

    async def signed_in(self, request: HTTPConnection) -> Holder | None:
        return await self._owner("session", request.cookies.get(cookie_name(request), ""))

    async def _owner(self, kind: TicketKind, ticket: str) -> Holder | None:
        if not ticket:
            return None
        signers = [*self._configured, ""]
        owners = await self._redis.mget([_place(kind, ticket, each) for each in signers])
        for signer, owner in zip(signers, owners, strict=True):
            if owner is not None:
                return Holder(_ADMINISTRATOR, signer) if signer else await self._holder(owner)
        return None

    async def _holder(self, digest: str) -> Holder | None:
        found = self._workers.get(digest) or await self._stored.find(digest)
        if found and found.role == "worker":
            self._workers[digest] = found
        return Holder(found, digest=digest) if found else None

    async def keep_fresh(self, changes: Notices) -> NoReturn:
        """Workers' keys come with several requests a second, so they are remembered for a while."""
        with changes.about(WITHDRAWALS) as withdrawal:
            while True:
                await noticed(withdrawal, _REMEMBERED_SECONDS)
                self._workers.clear()


def _place(kind: TicketKind, ticket: str, signer: str) -> str:
    return key(kind, hmac.new(signer.encode(), ticket.encode(), "sha256").hexdigest())
