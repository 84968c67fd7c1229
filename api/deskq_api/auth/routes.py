"""Keys, and the list of what has been done with them."""

import secrets
from typing import Annotated

from fastapi import Query

from deskq_api.auth.access import Routes
from deskq_api.auth.sessions import KEY_PREFIX, key_digest
from deskq_api.http.parameters import By, Limit, Name, Once, Use
from deskq_schemas.api_key import ApiKey, ApiKeyRequest, AuditEntry, NewApiKey
from deskq_schemas.base import Page

routes = Routes("/v1", tag="keys")


@routes.post("/keys", "admin", status_code=201)
async def add_key(request: ApiKeyRequest, use: Use, by: By, once: Once) -> NewApiKey:
    """A repeat with the same `Idempotency-Key` replaces the key with a new one."""
    key = KEY_PREFIX + secrets.token_urlsafe(32)
    made = await use.api_keys.add(request, key_digest(key), once, by)
    return NewApiKey(**dict(made), key=key)


@routes.get("/keys", "admin")
async def list_keys(use: Use) -> Page[ApiKey]:
    return Page(items=await use.api_keys.all())


@routes.delete("/keys/{name}", "admin", status_code=204)
async def remove_key(name: Name, use: Use, by: By) -> None:
    """Its sessions, streams, sockets and workers end at once. Removing it again is no error."""
    await use.api_keys.remove(name, by)
    await use.redis_users.remove_unused()


@routes.get("/audit", "admin")
async def list_audit(
    use: Use,
    limit: Limit = 100,
    cursor: Annotated[str | None, Query(pattern=r"^[1-9][0-9]{0,14}-[0-9]{1,9}$")] = None,
) -> Page[AuditEntry]:
    """Newest first."""
    return await use.api_keys.audit(limit, cursor)
