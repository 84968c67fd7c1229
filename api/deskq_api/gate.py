"""Turns away a request that is not let in, or is too large, before its body is read."""

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deskq_api.errors import error_response
from deskq_api.sessions import Sessions, bearer_token, is_from_our_page
from deskq_schemas import limits
from deskq_store.errors import Unavailable

WRONG_KEY = "The API key is missing or wrong. Send it as Authorization: Bearer KEY."
WRONG_ORIGIN = (
    "With the dashboard's cookie, a write must come from the dashboard itself. "
    "If a proxy stands in front of the API, it must pass the Host header on."
)

_CHECK_THEIR_OWN_TOKEN = ("/v1/attempts/",)
_BODY_LIMITS = {
    "/v1/attempts/": limits.FILE_BYTES,
    "/v1/files": limits.FILE_BYTES,
    "/v1/batches": limits.BATCH_BODY_BYTES,
}


class Gate:
    def __init__(self, app: ASGIApp, sessions: Sessions) -> None:
        self._app = app
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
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
        path = request.scope["path"]
        if not path.startswith("/v1/") or path.startswith(_CHECK_THEIR_OWN_TOKEN):
            return None
        if self._sessions.is_key(bearer_token(request)):
            return None
        try:
            if not await self._sessions.is_signed_in(request):
                return error_response(401, WRONG_KEY, {"WWW-Authenticate": "Bearer"})
        except Unavailable as error:
            return error_response(503, str(error))
        if request.scope["method"] in ("GET", "HEAD") or is_from_our_page(request):
            return None
        return error_response(403, WRONG_ORIGIN)
