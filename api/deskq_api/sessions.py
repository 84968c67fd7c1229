"""Who is let in: a program with the key, or a browser that has signed in."""

import hashlib
import hmac
import secrets
from collections.abc import Sequence

from starlette.requests import HTTPConnection

from deskq_store.tickets import TicketKind, Tickets

LIFETIMES: dict[TicketKind, int] = {"link": 3600, "session": 12 * 3600}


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


class Sessions:
    """A ticket is stored as its digest under the key that made it. So Redis holds nothing that
    signs anyone in, and a key that is withdrawn takes its sessions along."""

    def __init__(self, tickets: Tickets, keys: Sequence[str]) -> None:
        self._tickets = tickets
        self._keys = keys

    def is_key(self, offered: str) -> bool:
        # Every key is compared, in constant time, so that timing tells nothing about any.
        return sum(hmac.compare_digest(offered.encode(), key.encode()) for key in self._keys) > 0

    async def issue(self, kind: TicketKind, key: str) -> str:
        ticket = secrets.token_urlsafe(32)
        await self._tickets.add(kind, _digest(ticket, key), LIFETIMES[kind])
        return ticket

    async def use_up(self, kind: TicketKind, ticket: str) -> str | None:
        """The key that made the ticket, if it was still good."""
        for key in self._keys:
            if await self._tickets.remove(kind, _digest(ticket, key)):
                return key
        return None

    async def is_signed_in(self, request: HTTPConnection) -> bool:
        if not (ticket := request.cookies.get(cookie_name(request))):
            return False
        return await self._tickets.has_any("session", [_digest(ticket, key) for key in self._keys])


def _digest(ticket: str, key: str) -> str:
    return hmac.new(key.encode(), ticket.encode(), "sha256").hexdigest()
