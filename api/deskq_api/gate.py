"""Turns away a request without the key, or with too large a body, before the body is read."""

import hmac
from collections.abc import Sequence

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deskq_api.errors import error_response
from deskq_schemas import limits

_CHECK_THEIR_OWN_TOKEN = ("/v1/attempts/",)
_BODY_LIMITS = {
    "/v1/attempts/": limits.FILE_BYTES,
    "/v1/files": limits.FILE_BYTES,
    "/v1/batches": limits.BATCH_BODY_BYTES,
}


def bearer_token(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def is_known_key(offered: str, keys: Sequence[str]) -> bool:
    # Every key is compared, in constant time, so that timing tells nothing about any.
    return sum(hmac.compare_digest(offered.encode(), key.encode()) for key in keys) > 0


class Gate:
    def __init__(self, app: ASGIApp, keys: Sequence[str]) -> None:
        self._app = app
        self._keys = keys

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

        app = self._app
        if not self._admits(request):
            message = "The API key is missing or wrong. Send it as Authorization: Bearer KEY."
            app = error_response(401, message, {"WWW-Authenticate": "Bearer"})
        elif int(request.headers.get("content-length", 0)) > most:
            app = error_response(413, too_large)
        return await app(scope, counted, send)

    def _admits(self, request: HTTPConnection) -> bool:
        path = request.scope["path"]
        if not path.startswith("/v1/") or path.startswith(_CHECK_THEIR_OWN_TOKEN):
            return True
        return is_known_key(bearer_token(request), self._keys)
