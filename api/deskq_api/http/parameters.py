"""Parameters that several routes take."""

import json
import re
import secrets
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, Header, Path, Query, Request
from pydantic import AfterValidator, BaseModel
from starlette.requests import HTTPConnection

from deskq_api.attempts.store import Lease
from deskq_api.auth.scope import KeyScope
from deskq_api.auth.vault import Vault
from deskq_api.errors import Invalid
from deskq_api.jobs.store import Idempotency
from deskq_api.redis import records
from deskq_api.services import Services
from deskq_schemas import limits
from deskq_schemas.api_key import FROM_SETTINGS
from deskq_schemas.base import NAME_PATTERN
from deskq_schemas.protocol import TOKEN_HEADER

Name = Annotated[str, Path(pattern=NAME_PATTERN)]
Limit = Annotated[int, Query(ge=1, le=limits.PAGE_ITEMS)]
Cursor = Annotated[str | None, Query(pattern=r"^[0-9]{1,13}$")]
Wait = Annotated[
    float,
    Query(ge=0, description=f"Seconds to hold the reply; cut to {limits.LONG_POLL_SECONDS}."),
    AfterValidator(lambda seconds: min(seconds, limits.LONG_POLL_SECONDS)),
]
Moment = Annotated[
    datetime | None,
    Query(description="A date or a time, in UTC unless it says otherwise."),
    AfterValidator(lambda time: time and time.replace(tzinfo=time.tzinfo or UTC)),
]


async def _callers_own(
    request: Request,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
) -> str | None:
    """The keys in the settings share theirs, so that a repeat outlasts a rotation. No header can
    hold the separator."""
    owner = "" if (name := request.state.key.name) == FROM_SETTINGS else f"{name}\0"
    return idempotency_key and owner + idempotency_key


IdempotencyKey = Annotated[str | None, Depends(_callers_own)]


def digest(key: str | None) -> str | None:
    return key and records.digest(key)


def idempotency(key: str | None, body: BaseModel, vault: Vault) -> Idempotency:
    if key is None:
        return Idempotency()
    # The same for two bodies that mean the same, whatever their spacing or order.
    canonical = json.dumps(body.model_dump(exclude_defaults=True), sort_keys=True)
    return Idempotency(digest(key), vault.fingerprint(canonical.encode()))


async def refuse_unknown_parameters(request: Request) -> None:
    """A misspelt filter would list everything."""
    known = {field.alias for field in request.scope["route"].dependant.query_params}
    if unknown := request.query_params.keys() - known:
        raise Invalid(f"{min(unknown)[:64]}: unknown parameter")


async def lease_of(request: HTTPConnection) -> Lease:
    """The attempt that a worker's request speaks for."""
    path, token = request.path_params, request.headers.get(TOKEN_HEADER, "")
    attempt = int(path["attempt"]) if re.fullmatch(r"[0-9]{1,9}", path["attempt"]) else 0
    return Lease(request.app.state.services, path["job_id"], attempt, token)


async def _services(request: HTTPConnection) -> Services:
    services: Services = request.app.state.services
    return services


async def _caller(request: HTTPConnection) -> KeyScope:
    return KeyScope(request.state.key, request.app.state.services)


async def _name_of_key(request: HTTPConnection) -> str:
    return str(request.state.key.name)


async def _once(key: IdempotencyKey) -> str:
    """The same for a request and its repeats, and for no other."""
    return digest(key) or secrets.token_hex(16)


By = Annotated[str, Depends(_name_of_key)]
Once = Annotated[str, Depends(_once)]
Use = Annotated[Services, Depends(_services)]
Caller = Annotated[KeyScope, Depends(_caller)]
Held = Annotated[Lease, Depends(lease_of)]
