"""HTTP to the API. Every request is safe to repeat, so all of them ride out a restart."""

import asyncio
import json
import logging
import random
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx2

from deskq_schemas.errors import DeskqError

log = logging.getLogger("deskq")

_WRONG_KEY = "The API key is wrong. Check DESKQ_API_KEY."
_SILENT_SECONDS = 3  # a restart passes unremarked, but a longer wait must not look like a hang
_AWAY = (502, 503, 504)


def segment(name: str) -> str:
    # Dots too, or "." and ".." would be resolved away before the request is sent.
    return quote(name, safe="", errors="replace").replace(".", "%2E") or "%20"


class ApiError(DeskqError):
    """The API refused a request."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class Unreachable(DeskqError):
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
        body: Mapping[str, Any] | bytes | None = None,
        idempotency_key: str | None = None,
        **query: str | float | None,
    ) -> bytes:
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        if isinstance(body, Mapping):
            # Escaped to ASCII, so that even broken Unicode reaches the API, which names the field.
            body = json.dumps(body, default=str).encode()  # str: dates and decimals
            headers["Content-Type"] = "application/json"
        given = {name: value for name, value in query.items() if value is not None}
        away_since, pause, has_warned = None, 0.05, False
        while True:
            failure: DeskqError
            try:
                response = await self._http.request(
                    method, path, content=body, headers=headers, params=given
                )
            except httpx2.TransportError as error:
                failure = Unreachable(
                    f"Cannot reach the API at {self.url} ({str(error) or type(error).__name__}). "
                    "Start it with `deskq up`, or set DESKQ_URL."
                )
            else:
                if response.is_success:
                    return response.content
                failure = refusal_in(response)
                if response.status_code not in _AWAY:
                    raise failure
            away_since = away_since or time.monotonic()
            if time.monotonic() - away_since >= self._retry_seconds:
                raise failure
            if not has_warned and time.monotonic() - away_since > _SILENT_SECONDS:
                log.warning("%s Trying for up to %g seconds.", failure, self._retry_seconds)
                has_warned = True
            await asyncio.sleep(random.uniform(pause / 2, pause))
            pause = min(pause * 2, 2)

    async def close(self) -> None:
        await self._http.aclose()


def refusal_in(response: httpx2.Response) -> ApiError:
    try:
        error = response.json()["error"]
        message = _WRONG_KEY if response.status_code == 401 else error["message"]
        return ApiError(response.status_code, error["code"], message)
    except (ValueError, LookupError, TypeError):
        message = f"{response.url} answered {response.status_code}, and not as deskq would."
        return ApiError(response.status_code, "unexpected_reply", message)
