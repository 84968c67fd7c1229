"""Sign-in links and browser sessions. Redis holds only digests of them, which expire."""

from collections.abc import Sequence
from typing import Literal

from deskq_api.auth.store import WITHDRAWALS
from deskq_api.redis.database import Database, key

TicketKind = Literal["link", "session"]


class Tickets:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, kind: TicketKind, digest: str, owner: str, seconds: int) -> None:
        with self._database.reaching():
            await self._database.redis.set(key(kind, digest), owner, ex=seconds)

    async def owners(self, kind: TicketKind, digests: Sequence[str]) -> list[str | None]:
        with self._database.reaching():
            return list(await self._database.redis.mget([key(kind, each) for each in digests]))

    async def remove(self, kind: TicketKind, digest: str) -> bool:
        """True for only one caller, however many ask at once."""
        with self._database.reaching():
            was_there = bool(await self._database.redis.delete(key(kind, digest)))
            if kind == "session":
                await self._database.redis.publish(key("changes"), WITHDRAWALS)
        return was_there
