"""Sign-in links and browser sessions. Redis holds only digests of them, which expire."""

from collections.abc import Sequence
from typing import Literal

from deskq_store.database import Database, key

TicketKind = Literal["link", "session"]


class Tickets:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, kind: TicketKind, digest: str, seconds: int) -> None:
        with self._database.reaching():
            await self._database.redis.set(key(kind, digest), "", ex=seconds)

    async def has_any(self, kind: TicketKind, digests: Sequence[str]) -> bool:
        with self._database.reaching():
            return bool(await self._database.redis.exists(*(key(kind, each) for each in digests)))

    async def remove(self, kind: TicketKind, digest: str) -> bool:
        """True for only one caller, however many ask at once."""
        with self._database.reaching():
            return bool(await self._database.redis.delete(key(kind, digest)))
