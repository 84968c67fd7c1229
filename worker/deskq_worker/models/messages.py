"""The Messages API, through the anthropic SDK."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from deskq_schemas.errors import DeskqError
from deskq_schemas.usage import Usage
from deskq_worker.agent.model import (
    Call,
    CallResult,
    Exchange,
    Fault,
    Part,
    Prompt,
    Reply,
    ToolSpec,
)
from deskq_worker.models.endpoint import Endpoint
from deskq_worker.models.http_model import HttpModel

Block = dict[str, Any]

_MOST_OUTPUT_TOKENS = 4096
_MARK = {"type": "ephemeral"}


class Messages(HttpModel):
    path = "/v1/messages"
    models_path = "/v1/models?limit=1000"

    def connect(self) -> Endpoint:
        try:
            import anthropic
        except ImportError:
            raise DeskqError('The messages dialect needs: pip install ".[anthropic]"') from None
        settings = self.settings
        url, key = settings.anthropic_base_url, settings.anthropic_api_key or "none"
        return Endpoint(anthropic, anthropic.AsyncAnthropic, url, key, settings.request_seconds)

    def write(self, prompt: Prompt) -> dict[str, Any]:
        messages = [{"role": "user", "content": blocks_of(prompt.opening)}]
        for turn in prompt.turns:
            messages.append({"role": "assistant", "content": list(self._said(turn))})
            messages.append({"role": "user", "content": self.answer(turn)})
        most_tokens = self.catalog.output_tokens(prompt.model) or self.settings.answer_reserve
        request = {
            "model": prompt.model,
            "max_tokens": most_tokens or _MOST_OUTPUT_TOKENS,
            # Only what precedes a mark is cached. This one outlasts a cut, and the job too.
            "system": [{"type": "text", "text": prompt.system, "cache_control": _MARK}],
            "messages": messages,
            "cache_control": _MARK,  # it moves to the request's end, without editing a message
        }
        if prompt.tools:
            request["tools"] = self.tools(prompt.tools)
            choice = {"type": "auto", "disable_parallel_tool_use": prompt.most_calls == 1}
            request["tool_choice"] = choice if prompt.may_call else {"type": "none"}
        return request

    def tools(self, specs: Sequence[ToolSpec]) -> list[Block]:
        return [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in specs
        ]

    def _said(self, turn: Exchange) -> Iterator[Block]:
        """The reply's blocks in their order. Thinking is valid only after exactly what it first
        followed, in the earlier messages and in its own."""
        echo, uses = turn.reply.echo, map(self.use, turn.reply.calls)
        digests, is_intact = iter(echo.get("digests", ())), turn.is_unchanged
        for received in echo.get("blocks") or blocks_of([turn.reply.text]):
            block = next(uses, None) if received["type"] == "tool_use" else received
            is_blank = not block or not block.get("text", "no text").strip()
            is_intact &= not is_blank and _digest(block) == next(digests, None)
            if block and not is_blank and (is_intact or not block["type"].endswith("thinking")):
                yield block
        yield from uses

    def use(self, call: Call) -> Block:
        use = {"type": "tool_use", "id": call.id, "name": call.tool}
        return {**call.echo, **use, "input": json.loads(call.arguments)}

    def answer(self, turn: Exchange) -> list[Block]:
        results = [self.result(call, result) for call, result in turn.answered_calls]
        return [*results, *blocks_of(turn.view)]

    def result(self, call: Call, result: CallResult) -> Block:
        block = {"type": "tool_result", "tool_use_id": call.id, "content": result.text}
        return block if result.succeeded else {**block, "is_error": True}

    def read(self, reply: Any) -> Reply:
        blocks, usage = reply["content"], reply.get("usage") or {}
        if reply.get("stop_reason") == "refusal":
            raise Fault("rejected", "The provider refused to answer.")
        fresh, written, cached = (
            usage.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_creation_", "cache_read_")
        )
        return Reply(
            text="\n".join(block["text"] for block in blocks if block["type"] == "text").strip(),
            calls=tuple(self.call(block) for block in blocks if block["type"] == "tool_use"),
            was_cut_off=reply.get("stop_reason") in ("max_tokens", "model_context_window_exceeded"),
            usage=Usage.of_tokens(
                fresh + written + cached, cached, usage.get("output_tokens"), written
            ),
            echo={"blocks": blocks, "digests": list(map(_digest, blocks))},
        )

    def call(self, block: Block) -> Call:
        return Call(block.get("id") or "", block["name"], json.dumps(block["input"]), block)


def _digest(block: Block | None) -> int:
    return hash(json.dumps(block, sort_keys=True))


def blocks_of(parts: Iterable[Part]) -> list[Block]:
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
