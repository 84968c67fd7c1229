"""HTTP to a provider through its SDK, with our deadline and our classes of fault."""

import asyncio
import json
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, TypeVar

import httpx2

from deskq_schemas.base import storable
from deskq_worker.agent.model import Fault
from deskq_worker.models.faults import classify

Parsed = TypeVar("Parsed")


class Endpoint:
    """The SDK's typed methods hide bad replies, so this sends and reads plain JSON through it."""

    def __init__(
        self, sdk: ModuleType, client: Any, seconds: float, api_key: str, **options: Any
    ) -> None:
        """`options` are the SDK's, for each request."""
        self._options = {"cast_to": httpx2.Response, "options": options}
        self._sdk = sdk
        self._client = client
        self._seconds = seconds
        self._api_key = api_key

    async def get(self, path: str) -> Any:
        return await self._exchange(self._client.get(path, **self._options), 10)

    async def post(
        self, path: str, body: Mapping[str, Any], parse: Callable[[Any], Parsed]
    ) -> Parsed:
        request = self._client.post(path, body=body, **self._options)
        reply = await self._exchange(request, self._seconds)
        try:
            return parse(reply)
        except (LookupError, TypeError, AttributeError, ValueError):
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
        raise Fault("unavailable", f"The model endpoint at {address} {problem}.")


def _body(text: str) -> Any:
    try:
        # Through text and back, as "\ud800" in a reply would make every later request unsendable.
        return json.loads(storable(json.dumps(json.loads(text), ensure_ascii=False)))
    except ValueError:
        return text
