"""How much room Redis has."""

import math
from dataclasses import dataclass

from deskq_api.redis.database import FULL, Database

_FOR_NEW_WORK = 0.9  # the rest is for the steps of the work that has been accepted
_FULL_FROM = 0.98  # what is in use wavers by the clients' buffers


@dataclass(frozen=True)
class Memory:
    used: int
    most: float

    @property
    def room(self) -> float:
        return self.most * _FOR_NEW_WORK - self.used

    @property
    def trouble(self) -> str | None:
        return FULL if self.used >= self.most * _FULL_FROM else None


async def memory_of(database: Database) -> Memory:
    with database.reaching():
        facts = await database.redis.info("memory")
    return Memory(facts["used_memory"], facts.get("maxmemory") or math.inf)
