"""The Messages API, through the anthropic SDK."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from deskq_schemas.errors import DeskqError
from deskq_schemas.usage import Usage
from deskq_worker.agent.model import Call, Exchange, Fault, Part, Prompt, Reply
from deskq_worker.models.endpoint import Endpoint
from deskq_worker.models.http_model import HttpModel

Block = dict[str, Any]

_MOST_OUTPUT_TOKENS = 4096


class Messages(HttpModel):
    path = "/v1/messages"
    models_path = "/v1/models?limit=1000"

    def connect(self) -> Endpoint:
        try:
            import anthropic
        except ImportError:
            raise DeskqError('The messages dialect needs: pip install ".[anthropic]"') from None
        key = self.settings.anthropic_api_key or "none"
        client = anthropic.AsyncAnthropic(
            base_url=self.settings.anthropic_base_url, api_key=key, max_retries=0, timeout=None
        )
        return Endpoint(anthropic, client, self.settings.request_seconds, key)

    def write(self, prompt: Prompt) -> dict[str, Any]:
        messages = [{"role": "user", "content": _blocks(prompt.opening)}]
        for turn in prompt.turns:
            messages += _messages(turn)
        request = {
            "model": prompt.model,
            "max_tokens": self.catalog.output_tokens(prompt.model) or _MOST_OUTPUT_TOKENS,
            # This provider caches only up to a mark. The tools come before it.
            "system": [
                {"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}
            ],
            "messages": messages,
        }
        if prompt.tools:
            request["tools"] = [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": tool.parameters,
                }
                for tool in prompt.tools
            ]
            one_call = {"type": "auto", "disable_parallel_tool_use": True}
            request["tool_choice"] = one_call if prompt.may_call else {"type": "none"}
        return request

    def read(self, reply: Any) -> Reply:
        blocks, usage = reply["content"], reply.get("usage") or {}
        if reply.get("stop_reason") == "refusal":
            raise Fault("rejected", "The provider refused to answer.")
        fresh, written, cached = (
            usage.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_creation_", "cache_read_")
        )
        return Reply(
            text="".join(block["text"] for block in blocks if block["type"] == "text").strip(),
            calls=tuple(
                Call(block.get("id") or "", block["name"], json.dumps(block["input"]))
                for block in blocks
                if block["type"] == "tool_use"
            ),
            was_cut_off=reply.get("stop_reason") == "max_tokens",
            usage=Usage.of_tokens(fresh + written + cached, cached, usage.get("output_tokens")),
            echo={"thinking": [block for block in blocks if block["type"].endswith("thinking")]},
        )


def _messages(turn: Exchange) -> Iterator[dict[str, Any]]:
    uses = [
        {"type": "tool_use", "id": call.id, "name": call.tool, "input": json.loads(call.arguments)}
        for call in turn.reply.calls
    ]
    said = _blocks(filter(None, [turn.reply.text]))
    yield {"role": "assistant", "content": [*turn.reply.echo["thinking"], *said, *uses]}
    results = [
        {"type": "tool_result", "tool_use_id": call.id, "content": result.text}
        | ({} if result.succeeded else {"is_error": True})
        for call, result in turn.answered_calls
    ]
    yield {"role": "user", "content": [*results, *_blocks(turn.view)]}


def _blocks(parts: Iterable[Part]) -> list[Block]:
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image", "source": _source(part.url)}
        for part in parts
    ]


def _source(url: str) -> Block:
    if not url.startswith("data:"):
        return {"type": "url", "url": url}
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "base64", "media_type": media_type, "data": data}
