"""HTTP to a provider through its SDK, with our deadline and our classes of fault."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Mapping
from types import ModuleType
from typing import Any, TypeVar

import httpx2
from pydantic_core import from_json

from deskq_schemas import limits
from deskq_schemas.base import storable
from deskq_worker.agent.model import Fault
from deskq_worker.models.faults import classify

Parsed = TypeVar("Parsed")

_TOO_LARGE = f"sent a reply of more than {limits.REPLY_BYTES // limits.MIB} MiB"


class _TooLarge(Exception):
    pass


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._stream:
            if (size := size + len(piece)) > limits.REPLY_BYTES:
                raise _TooLarge
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()


def _client_options(sdk: ModuleType) -> dict[str, Any]:
    """For an SDK's client, which would retry by itself and read a reply of any size."""

    async def bound(response: httpx2.Response) -> None:
        response.stream = _Bounded(response.stream)

    plain = {"Accept-Encoding": "identity"}  # so that what is counted is what is kept
    http = sdk.DefaultAsyncHttpxClient(event_hooks={"response": [bound]}, headers=plain)
    return {"max_retries": 0, "timeout": None, "http_client": http}


class Endpoint:
    """The SDK's typed methods hide bad replies, so this sends and reads plain JSON through it."""

    def __init__(
        self, sdk: ModuleType, kind: type, url: str | None, key: str, seconds: float, **options: Any
    ) -> None:
        """`kind` is the SDK's class of client. `options` are the SDK's, for each request."""
        self._options = {"cast_to": httpx2.Response, "options": options}
        self._sdk = sdk
        self._client = kind(base_url=url, api_key=key, **_client_options(sdk))
        self._seconds = seconds
        self._api_key = key

    async def get(self, path: str) -> Any:
        return await self._exchange(self._client.get(path, **self._options), 10)

    async def post(
        self, path: str, body: Mapping[str, Any], parse: Callable[[Any], Parsed]
    ) -> Parsed:
        request = self._client.post(path, body=body, **self._options)
        reply = await self._exchange(request, self._seconds)
        try:
            return parse(reply)
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            raise classify(200, reply) from None

    async def close(self) -> None:
        await self._client.close()

    async def _exchange(self, request: Any, seconds: float) -> Any:
        address = self._client.base_url.netloc.decode()
        try:
            # The SDK's own timeout starts again with every byte that trickles in.
            async with asyncio.timeout(seconds):
                return _body((await request).text)
        except self._sdk.APIStatusError as error:
            # Some providers quote the key that they refuse.
            text = error.response.text
            body = _body(text.replace(self._api_key, "[key]") if len(self._api_key) > 8 else text)
            raise classify(error.status_code, body, error.response.headers) from None
        except TimeoutError:
            problem = f"did not answer within {seconds:g} seconds"
        except self._sdk.APIConnectionError as error:
            problem = f"cannot be reached ({str(error.__cause__ or '') or error})"
            if isinstance(error.__cause__, _TooLarge):
                problem = _TOO_LARGE
        except _TooLarge:
            problem = _TOO_LARGE
        raise Fault("unavailable", f"The model endpoint at {address} {problem}.")


def _body(text: str) -> Any:
    try:
        # Through text and back, as "\ud800" in a reply would make every later request unsendable.
        return from_json(storable(json.dumps(json.loads(text), ensure_ascii=False)))
    except (ValueError, RecursionError):  # the second parser goes only 200 levels deep
        return text
