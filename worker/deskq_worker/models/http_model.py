"""What the dialects that speak to a server have in common."""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from deskq_schemas.usage import Usage
from deskq_worker.agent.model import Fault, Limits, Prompt, Reply
from deskq_worker.models.catalog import Catalog
from deskq_worker.models.endpoint import Endpoint
from deskq_worker.settings import WorkerSettings

_PROBE_SECONDS = 60


class HttpModel(ABC):
    """A dialect gives its path, how to write a request, and how to read a reply."""

    path: str
    models_path = "/models"

    def __init__(self, settings: WorkerSettings) -> None:
        self.settings = settings
        self.endpoint = self.connect()
        self.catalog = Catalog(self.endpoint, self.models_path, settings)

    def connect(self) -> Endpoint:
        import openai  # slow to import, and the offline dialect does without it

        # Local servers need no key, but the SDK insists on one.
        key = self.settings.openai_api_key or "none"
        client = openai.AsyncOpenAI(
            base_url=self.settings.openai_base_url, api_key=key, max_retries=0, timeout=None
        )
        return Endpoint(openai, client, self.settings.request_seconds, key)

    @abstractmethod
    def write(self, prompt: Prompt) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, reply: Any) -> Reply:
        """Any lookup or type error in here means a bad reply, and is classified as one."""

    async def ask(self, prompt: Prompt) -> Reply:
        return await self.send(self.write(prompt))

    async def send(self, request: dict[str, Any]) -> Reply:
        reply = await self.endpoint.post(self.path, request | self.settings.extra_body, self.read)
        if price := self.settings.prices.get(request["model"]):
            return replace(reply, usage=reply.usage + Usage(cost=price.of(reply.usage)))
        return reply

    async def limits(self, name: str) -> Limits:
        return await self.catalog.limits(name)

    async def probe(self, name: str, *, thorough: bool) -> None:
        listed = await self.catalog.refresh()
        await self.limits(name)
        if name in listed and not thorough:
            return
        # An unlisted name may still be an alias, and a listing does not show a lack of credit.
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                await self.ask(Prompt(name, "This is a health check.", ("Answer with one word.",)))
        except TimeoutError:
            raise Fault(
                "unavailable", "The model endpoint did not answer a health check."
            ) from None
        except Fault as fault:
            if listed and name not in listed:
                offered = f"It has no model named {name}, only: {', '.join(listed[:10])}."
                raise Fault(fault.kind, f"{str(fault).rstrip('.')}. {offered}") from None
            if fault.kind != "invalid_tool_call":
                raise

    async def close(self) -> None:
        await self.endpoint.close()
