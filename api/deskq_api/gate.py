"""Turns away a request or a socket that is not let in, or is too large, before its body is read."""

import re
from collections.abc import Sequence
from typing import assert_never

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deskq_api.access import wanted_by
from deskq_api.errors import error_response
from deskq_api.services import Services
from deskq_api.sessions import bearer_token, is_from_our_page
from deskq_schemas import limits
from deskq_store.errors import Unavailable

WRONG_KEY = "The API key is missing or wrong. Send it as Authorization: Bearer KEY."
WRONG_ORIGIN = (
    "With the dashboard's cookie, a write must come from the dashboard itself. "
    "If a proxy stands in front of the API, it must pass the Host header on."
)

_BODY_LIMITS = {
    "/v1/attempts/": limits.FILE_BYTES,
    "/v1/files": limits.FILE_BYTES,
    "/v1/batches": limits.BATCH_BODY_BYTES,
}


class Gate:
    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute], services: Services) -> None:
        self._app = app
        self._routes = routes
        self._sessions = services.sessions
        self._jobs = services.jobs

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, path = HTTPConnection(scope), scope["path"]
        most = next(
            (size for start, size in _BODY_LIMITS.items() if path.startswith(start)),
            limits.BODY_BYTES,
        )
        too_large = f"The body is larger than {most // limits.MIB} MiB."
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise HTTPException(413, too_large)
            return message

        refusal = await self._refusal(request)
        if not refusal and int(request.headers.get("content-length", 0)) > most:
            refusal = error_response(413, too_large)
        return await (refusal or self._app)(scope, counted, send)

    async def _refusal(self, request: HTTPConnection) -> ASGIApp | None:
        try:
            await self._admit(request)
        except HTTPException as refusal:
            return error_response(refusal.status_code, refusal.detail, refusal.headers)
        except Unavailable as error:
            return error_response(503, str(error))
        return None

    async def _admit(self, request: HTTPConnection) -> None:
        caller, path = wanted_by(self._routes, request.scope)
        token = bearer_token(request)
        match caller:
            case "anyone":
                pass
            case "user":
                if not self._sessions.is_key(token):
                    await self._require_session(request)
            case "key_holder":
                if not self._sessions.is_key(token):
                    raise _no_key()
            case "attempt":
                await self._require_attempt(token, path["job_id"], path["attempt"])
            case "lease_holder":
                await self._require_attempt(token, path["job_id"], path["attempt"])
                if not await self._jobs.accepts_token(path["job_id"], token):
                    raise HTTPException(401, "The token does not hold this job.")
            case _:
                assert_never(caller)

    async def _require_session(self, request: HTTPConnection) -> None:
        if not await self._sessions.is_signed_in(request):
            raise _no_key()
        # A socket has no method, and counts as a write: any page may open one and read from it.
        if request.scope.get("method") not in ("GET", "HEAD") and not is_from_our_page(request):
            raise HTTPException(403, WRONG_ORIGIN)

    async def _require_attempt(self, token: str, job_id: str, attempt: str) -> None:
        is_number = re.fullmatch(r"[0-9]{1,9}", attempt)
        if not (is_number and await self._jobs.accepts_token(job_id, token, int(attempt))):
            raise HTTPException(401, "The token is not this attempt's.")


def _no_key() -> HTTPException:
    return HTTPException(401, WRONG_KEY, {"WWW-Authenticate": "Bearer"})
