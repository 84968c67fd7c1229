"""What the dialects that speak to a server have in common."""

from abc import ABC, abstractmethod
from typing import Any

from deskq_worker.agent.model import Fault, Limits, Prompt, Reply
from deskq_worker.models.catalog import Catalog
from deskq_worker.models.endpoint import Endpoint
from deskq_worker.settings import WorkerSettings


class RemoteModel(ABC):
    """A dialect gives its path, how to write a request, and how to read a reply."""

    path: str
    models_path = "/models"

    def __init__(self, settings: WorkerSettings) -> None:
        self.settings = settings
        self.endpoint = self.connect()
        self._catalog = Catalog(self.endpoint, self.models_path, settings.context_window)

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
        return await self.endpoint.post(self.path, self.write(prompt), self.read)

    async def limits(self, name: str) -> Limits:
        return await self._catalog.limits(name)

    async def probe(self, name: str, *, thorough: bool) -> None:
        listed = await self._catalog.refresh()
        await self.limits(name)
        if name in listed and not thorough:
            return
        # An unlisted name may still be an alias, and a listing does not show a lack of credit.
        try:
            await self.ask(Prompt(name, "This is a health check.", ("Answer with one word.",)))
        except Fault as fault:
            if listed and name not in listed:
                offered = f"It has no model named {name}, only: {', '.join(listed[:10])}."
                raise Fault(fault.kind, f"{str(fault).rstrip('.')}. {offered}") from None
            if fault.kind != "invalid_tool_call":
                raise

    async def close(self) -> None:
        await self.endpoint.close()
