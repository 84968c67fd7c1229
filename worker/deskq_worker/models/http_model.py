"""What the dialects that speak to a server have in common."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from deskq_schemas.usage import Usage
from deskq_worker.agent.conversation.budget import estimate_tokens
from deskq_worker.agent.model import Fault, Limits, Prompt, Reply, ToolSpec
from deskq_worker.models.catalog import Catalog
from deskq_worker.models.endpoint import Endpoint
from deskq_worker.models.presets import Quirk, preset_for
from deskq_worker.models.probe import probe_prompt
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
        url, key = self.settings.openai_base_url, self.settings.openai_api_key or "none"
        return Endpoint(openai, openai.AsyncOpenAI, url, key, self.settings.request_seconds)

    @abstractmethod
    def write(self, prompt: Prompt) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, reply: Any) -> Reply:
        """Any lookup or type error in here means a bad reply, and is classified as one."""

    def quirks(self, model: str) -> frozenset[Quirk]:
        return preset_for(self.settings.provider, model).quirks

    async def ask(self, prompt: Prompt) -> Reply:
        if "cuts_silently" in self.quirks(prompt.model):
            await self._require_room(prompt)
        return await self.send(self.write(prompt))

    async def _require_room(self, prompt: Prompt) -> None:
        """Refuses in the place of a server that would drop the task instead."""
        tokens, window = estimate_tokens(prompt), (await self.limits(prompt.model)).context_window
        if tokens > window:
            raise Fault(
                "context_length_exceeded",
                f"About {tokens} tokens do not fit in {window}, and the server would cut them. "
                "Raise its window, and DESKQ_CONTEXT_WINDOW with it.",
            )

    async def send(self, request: dict[str, Any]) -> Reply:
        reply = await self.post(request | self.settings.extra_body)
        if price := self.settings.prices.get(request["model"]):
            return replace(reply, usage=reply.usage + Usage(cost=price.of(reply.usage)))
        return reply

    async def post(self, request: dict[str, Any]) -> Reply:
        return await self.endpoint.post(self.path, request, self.read)

    async def limits(self, name: str) -> Limits:
        return await self.catalog.limits(name)

    async def probe(self, name: str, *, thorough: bool, tools: Sequence[ToolSpec] = ()) -> None:
        listed = await self.catalog.refresh()
        await self.limits(name)
        if name in listed and not thorough:
            return
        # An unlisted name may still be an alias, and a listing does not show a lack of credit.
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                await self.ask(probe_prompt(name, tools))
        except TimeoutError:
            problem = "The model endpoint did not answer a health check."
            raise Fault("unavailable", problem) from None
        except Fault as fault:
            if fault.kind in ("invalid_tool_call", "context_length_exceeded"):
                return  # a job can recover from these
            if listed and name not in listed:
                offered = f"It has no model named {name}, only: {', '.join(listed[:10])}."
                raise Fault(fault.kind, f"{str(fault).rstrip('.')}. {offered}") from None
            raise

    async def close(self) -> None:
        await self.endpoint.close()
