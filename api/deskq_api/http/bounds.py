"""Keeps any one caller from taking all of the API: by a large body, a crowd or silence."""

import asyncio
import math
import re
import sys
from contextlib import suppress

from starlette.datastructures import Headers, QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from deskq_api.http.errors import error_response
from deskq_api.redis.database import GIVES_WAY
from deskq_schemas import limits

SILENT_SECONDS = 15

# By the start of the path: the most bytes, and the most values of JSON.
_BODIES = {
    "/v1/attempts/[^/]+/[^/]+/(files|profile|recipes)/": (limits.FILE_BYTES, math.inf),
    "/v1/attempts/": (limits.SCREENSHOT_BYTES, math.inf),
    "/v1/fleet": (limits.MIB, limits.BODY_VALUES),
    "/v1/files": (limits.FILE_BYTES, math.inf),
    "/v1/batches": (limits.BATCH_BODY_BYTES, limits.BATCH_BODY_VALUES),
    "/v1/schedules": (limits.SCHEDULE_BYTES, limits.BODY_VALUES),
    "": (limits.BODY_BYTES, limits.BODY_VALUES),
}
_NO_MORE_FILES = "which is all that the API's limit on files allows. Raise `ulimit -n`."
_STARTING_AT_ONCE = 8
_FILES_OF_OUR_OWN = 256
_MOST_FILES = 65_536


def room_for_requests() -> float:
    """Each holds a file, so this first raises the limit on those as far as it may."""
    if sys.platform == "win32":
        return math.inf
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_FILES)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return max(files - _FILES_OF_OUR_OWN, files // 2)


class Crowding:
    """Long polls and streams queue among themselves, so a crowd of them delays nobody else."""

    def __init__(self, app: ASGIApp, room: float) -> None:
        self._app = app
        self._room = room
        self._open = 0
        self._starting = {waits: asyncio.Semaphore(_STARTING_AT_ONCE) for waits in (False, True)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if self._open >= self._room:
            problem = f"{self._open:,} requests are open, {_NO_MORE_FILES}"
            return await error_response(503, problem, {"Connection": "close"})(scope, receive, send)
        GIVES_WAY.set(waits := _comes_to_wait(scope))
        self._open += 1
        try:
            # Thousands that started in one round of the event loop would time Redis's replies out.
            async with self._starting[waits]:
                await asyncio.sleep(0)
            return await self._app(scope, receive, send)
        finally:
            self._open -= 1


def _comes_to_wait(scope: Scope) -> bool:
    seconds = QueryParams(scope["query_string"]).get("wait", "0")
    return bool(seconds.strip("0.") or scope["path"].endswith("/events"))


class BodyLimits:
    """They are checked as the body arrives, since parsing it is what takes time and memory."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        most, most_values = next(_BODIES[each] for each in _BODIES if re.match(each, scope["path"]))
        too_large = f"The body is larger than {most // limits.MIB} MiB."
        size = values = 0

        async def counted() -> Message:
            nonlocal size, values
            message = await receive()
            size += len(piece := message.get("body", b""))
            if size > most:
                raise HTTPException(413, too_large)
            values += limits.values_in(piece) if most_values < math.inf else 0
            if values > most_values:
                raise HTTPException(422, f"body: holds more than {most_values:,} values")
            return message

        is_too_large = int(Headers(scope=scope).get("content-length", 0)) > most
        app = error_response(413, too_large) if is_too_large else self._app
        return await app(scope, counted, send)


class ImpatientProtocol(HttpToolsProtocol):
    """uvicorn waits for ever for a first request, and for the rest of one that has begun."""

    _silence: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._silence = self.loop.call_later(SILENT_SECONDS, transport.close)

    def _listen_anew(self) -> None:
        self._silence.cancel()
        self._silence = self.loop.call_later(SILENT_SECONDS, self._give_up)

    def _give_up(self) -> None:
        if self.flow.read_paused:  # it is we who are not listening
            self._listen_anew()
        else:
            self.transport.close()

    def on_message_begin(self) -> None:
        self._listen_anew()
        super().on_message_begin()

    def on_body(self, body: bytes) -> None:
        self._listen_anew()
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._silence.cancel()
        super().on_message_complete()

    def handle_websocket_upgrade(self) -> None:
        self._silence.cancel()
        super().handle_websocket_upgrade()

    def connection_lost(self, exc: Exception | None) -> None:
        self._silence.cancel()
        super().connection_lost(exc)
