"""HTTP to the API."""

import json
import logging
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx2

from deskq_common.retrying import Away, error_in, retry_after, while_away
from deskq_schemas.errors import DeskqError

log = logging.getLogger("deskq")

_WRONG_KEY = "The API key is wrong. Check DESKQ_API_KEY."
_SILENT_SECONDS = 3  # a restart passes unremarked, but a longer wait must not look like a hang
_AWAY = (502, 503, 504)
_PIECE_BYTES = 2**20


def segment(name: str) -> str:
    # Dots too, or "." and ".." would be resolved away before the request is sent.
    return quote(name, safe="", errors="replace").replace(".", "%2E") or "%20"


class Json(bytearray):
    """A body that has been written already."""

    async def pieces(self) -> AsyncIterator[bytes]:
        for start in range(0, len(self), _PIECE_BYTES):
            yield bytes(self[start : start + _PIECE_BYTES])


def to_json(value: object) -> bytes:
    """Escaped to ASCII, so that even broken Unicode reaches the API, which names the field."""
    return json.dumps(value, separators=(",", ":"), default=str).encode()  # str: dates, decimals


class ApiError(DeskqError):
    """The API refused a request."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class _Unavailable(ApiError, Away):
    pass


class Unreachable(Away):
    """The API did not answer for `retry_seconds`."""


class Connection:
    def __init__(self, url: str, api_key: str, retry_seconds: float) -> None:
        self.url = url
        self._retry_seconds = retry_seconds
        self._http = httpx2.AsyncClient(
            base_url=url,
            headers={"Authorization": f"Bearer {api_key}"},
            timeout=httpx2.Timeout(120, connect=5, pool=None),
        )

    async def request(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | Json | bytes | None = None,
        idempotency_key: str | None = None,
        **query: str | float | None,
    ) -> bytes:
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        if isinstance(body, Mapping | Json):
            body = to_json(body) if isinstance(body, Mapping) else body
            headers |= {"Content-Type": "application/json", "Content-Length": str(len(body))}
        given = {name: value for name, value in query.items() if value is not None}
        has_warned = False

        async def send() -> bytes:
            content = body.pieces() if isinstance(body, Json) else body
            try:
                reply = await self._http.request(
                    method, path, content=content, headers=headers, params=given
                )
            except httpx2.TransportError as error:
                raise self._unreachable(error) from None
            if not reply.is_success:
                raise refusal_in(reply)
            return reply.content

        def tell(failure: Away, seconds: float) -> None:
            nonlocal has_warned
            if not has_warned and (has_warned := seconds > _SILENT_SECONDS):
                log.warning("%s Trying for up to %g seconds.", failure, self._retry_seconds)

        return await while_away(send, tell, self._retry_seconds)

    async def save(self, path: str, target: Path, **query: str) -> None:
        """A download of any size. The file is there only once it is whole."""
        partial, patience = target.with_name(f"{target.name}.part"), httpx2.Timeout(600, connect=5)

        async def fetch() -> None:
            try:
                async with self._http.stream("GET", path, params=query, timeout=patience) as reply:
                    if not reply.is_success:
                        await reply.aread()
                        raise refusal_in(reply)
                    with partial.open("wb") as file:
                        async for piece in reply.aiter_bytes():
                            file.write(piece)
                partial.replace(target)
            except httpx2.TransportError as error:
                raise self._unreachable(error) from None
            finally:
                partial.unlink(missing_ok=True)

        await while_away(fetch, lambda failure, _: log.info("%s", failure), self._retry_seconds)

    def _unreachable(self, error: Exception) -> Unreachable:
        problem = f"{self.url} ({str(error) or type(error).__name__})"
        advice = "Start it with `deskq up`, or set DESKQ_URL."
        return Unreachable(f"Cannot reach the API at {problem}. {advice}")

    async def close(self) -> None:
        await self._http.aclose()


def refusal_in(reply: httpx2.Response) -> ApiError:
    status = reply.status_code
    unexpected = "unexpected_reply", f"{reply.url} answered {status}, and not as deskq would."
    code, message = error_in(reply) or unexpected
    if status not in _AWAY:
        return ApiError(status, code, _WRONG_KEY if code == "unauthorized" else message)
    refusal = _Unavailable(status, code, message)
    refusal.retry_after = retry_after(reply)
    return refusal
