"""The keys that were made through the API. Redis holds only digests of them."""

import json

from deskq_api.redis.database import Store, key
from deskq_api.redis.records import moment
from deskq_schemas.api_key import ApiKey, ApiKeyRequest, AuditEntry
from deskq_schemas.base import Page

WITHDRAWALS = "access"
"""The subject of the notice that a key or a session has ended."""


class ApiKeys(Store):
    async def add(self, request: ApiKeyRequest, digest: str, once: str, by: str) -> ApiKey:
        given = {"record": request.model_dump_json(), "digest": digest, "once": once, "by": by}
        return _read(await self._run("add_api_key", **given))

    async def find(self, digest: str) -> ApiKey | None:
        stored = await self._redis.hget(key("api_keys"), digest)
        return _read(stored) if stored else None

    async def all(self) -> list[ApiKey]:
        stored = await self._redis.hvals(key("api_keys"))
        return sorted(map(_read, stored), key=lambda each: each.name)

    async def remove(self, name: str, by: str) -> None:
        await self._run("remove_api_key", name=name, by=by)

    async def audit(self, limit: int, cursor: str | None) -> Page[AuditEntry]:
        before = f"({cursor}" if cursor else "+"
        found = await self._redis.xrevrange(key("audit"), before, count=limit + 1)
        items = [AuditEntry(at=moment(place.split("-")[0]), **entry) for place, entry in found]
        next_cursor = found[limit - 1][0] if len(found) > limit else None
        return Page(items=items[:limit], next_cursor=next_cursor)


def _read(stored: str) -> ApiKey:
    fields = json.loads(stored)
    return ApiKey(**json.loads(fields["request"]), created_at=moment(fields["created_at"]))
