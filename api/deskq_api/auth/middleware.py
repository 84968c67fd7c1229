"""Turns away a request or a socket that is not let in, before its body is read."""

from collections.abc import Mapping, Sequence

from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from deskq_api.auth.access import allows, wanted_by
from deskq_api.auth.scope import KeyScope
from deskq_api.auth.sessions import bearer_token, is_from_our_page
from deskq_api.auth.store import WITHDRAWALS
from deskq_api.errors import REFUSALS, NotFound
from deskq_api.http.errors import error_response, response_to
from deskq_api.http.parameters import lease_of
from deskq_api.services import Services
from deskq_common.waiting import noticed
from deskq_schemas.api_key import ApiKey, Role
from deskq_schemas.protocol import PROTOCOL, PROTOCOL_HEADER
from deskq_schemas.version import VERSION

_WRONG_KEY = "The API key is missing or wrong. Send it as Authorization: Bearer KEY."
WRONG_ORIGIN = (
    "With the dashboard's cookie, a write must come from the dashboard itself. "
    "If a proxy stands in front of the API, it must pass the Host header on."
)

_RECHECK_SECONDS = 60  # a session also ends by its age, which no notice tells of


class AuthMiddleware:
    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute], services: Services) -> None:
        self._app = app
        self._routes = list(iter_route_contexts(routes))
        self._use = services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        app = self._app
        try:
            await self._admit(HTTPConnection(scope))
        except HTTPException as refusal:
            app = error_response(refusal.status_code, refusal.detail, refusal.headers)
        except tuple(REFUSALS) as error:
            app = response_to(error)
        return await app(scope, receive, send)

    async def _admit(self, request: HTTPConnection) -> None:
        audience, path = wanted_by(self._routes, request.scope)
        request.scope["path_params"] = path
        match audience:
            case "anyone":
                pass
            case "monitor":
                needs_key = self._use.settings.metrics_need_key
                if needs_key and (await self._require_role(request, "read")).is_limited:
                    raise HTTPException(403, "Metrics are the whole fleet's. This key is limited.")
            case "key_holder":
                request.state.holder = await self._use.sessions.holder_of(bearer_token(request))
                if not request.state.holder:
                    raise _no_key()
            case "worker":
                await self._require_worker(request)
            case "attempt" | "lease_holder":
                await self._require_worker(request)
                lease = await lease_of(request)
                request.state.step_count = await lease.check(must_hold=audience == "lease_holder")
            case role:
                request.state.key = key = await self._require_role(request, role)
                if key.is_limited:
                    await self._require_scope(KeyScope(key, self._use), path)

    async def _require_role(self, request: HTTPConnection, role: Role) -> ApiKey:
        if not (holder := await self._use.sessions.holder_of(bearer_token(request))):
            if not (holder := await self._use.sessions.signed_in(request)):
                raise _no_key()
            # A socket has no method, and counts as a write: any page may open one and read from it.
            if request.scope.get("method") not in ("GET", "HEAD") and not is_from_our_page(request):
                raise HTTPException(403, WRONG_ORIGIN)
        if not allows(holder.key.role, role):
            has = f"The key {holder.key.name} has the role {holder.key.role}"
            raise HTTPException(403, f"{has}, and this needs {role}.")
        return holder.key

    async def _require_scope(self, caller: KeyScope, path: Mapping[str, str]) -> None:
        if (job := path.get("job_id")) and not await caller.has_job(await self._use.jobs.get(job)):
            raise NotFound(f"There is no job with the id {job}.")
        batch = path.get("batch_id")
        if batch and not await caller.has_batch(await self._use.batches.get(batch)):
            raise NotFound(f"There is no batch with the id {batch}.")

    async def _require_worker(self, request: HTTPConnection) -> None:
        request.state.key = await self._require_role(request, "worker")
        if (spoken := request.headers.get(PROTOCOL_HEADER, "none")[:20]) != PROTOCOL:
            versions = f"protocol {spoken}, and the API, which is deskq {VERSION}, {PROTOCOL}"
            raise HTTPException(426, f"This worker speaks {versions}. Install the API's version.")


async def is_still_let_in(request: HTTPConnection, use: Services) -> bool:
    """For a stream or a socket, which can outlast the key or the session that opened it."""
    sessions = use.sessions
    return bool(
        await sessions.holder_of(bearer_token(request)) or await sessions.signed_in(request)
    )


async def until_withdrawn(request: HTTPConnection, use: Services) -> None:
    with use.changes.about(WITHDRAWALS) as withdrawal:
        while await is_still_let_in(request, use):
            await noticed(withdrawal, _RECHECK_SECONDS)


def _no_key() -> HTTPException:
    return HTTPException(401, _WRONG_KEY, {"WWW-Authenticate": "Bearer"})
