"""Keys, and the list of what has been done with them."""

import secrets
from typing import Annotated

from fastapi import Path, Query

from deskq_api.auth.access import Routes
from deskq_api.auth.sessions import KEY_PREFIX, key_digest
from deskq_api.http.parameters import Caller, IdempotencyKey, Limit, Use, digest
from deskq_schemas.api_key import ApiKey, ApiKeyRequest, AuditEntry, NewApiKey
from deskq_schemas.base import NAME_PATTERN, Page

routes = Routes("/v1", tag="keys")


@routes.post("/keys", "admin", status_code=201)
async def add_key(
    request: ApiKeyRequest, use: Use, caller: Caller, idempotency_key: IdempotencyKey
) -> NewApiKey:
    """A repeat with the same `Idempotency-Key` replaces the key with a new one."""
    key = KEY_PREFIX + secrets.token_urlsafe(32)
    made = await use.api_keys.add(
        request, key_digest(key), digest(idempotency_key), caller.key.name
    )
    return NewApiKey(**dict(made), key=key)


@routes.get("/keys", "admin")
async def list_keys(use: Use) -> Page[ApiKey]:
    return Page(items=await use.api_keys.all())


@routes.delete("/keys/{name}", "admin", status_code=204)
async def remove_key(
    name: Annotated[str, Path(pattern=NAME_PATTERN)], use: Use, caller: Caller
) -> None:
    """Its sessions, streams, sockets and workers end at once. Removing it again is no error."""
    await use.api_keys.remove(name, caller.key.name)
    await use.redis_users.remove_unused()


@routes.get("/audit", "admin")
async def list_audit(
    use: Use,
    limit: Limit = 100,
    cursor: Annotated[str | None, Query(pattern=r"^[1-9][0-9]{0,14}-[0-9]{1,9}$")] = None,
) -> Page[AuditEntry]:
    """Newest first."""
    return await use.api_keys.audit(limit, cursor)
