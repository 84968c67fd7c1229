"""Chat Completions. Tool messages hold only text, so each screenshot follows as a user message."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from deskq_schemas.usage import Usage
from deskq_worker.agent.model import Call, Exchange, Fault, Part, Prompt, Reply
from deskq_worker.agent.tools.toolbox import as_chat_tool
from deskq_worker.models.faults import refused
from deskq_worker.models.http_model import HttpModel
from deskq_worker.models.presets import Quirk

_FILTERED = re.compile("content_filter|prohibited_content", re.IGNORECASE)
_THINKING = ("reasoning", "reasoning_content", "reasoning_details")
_MESSAGE_ECHOES = (*_THINKING, "extra_content")
# Google's stand-in for the signature of a call that its model did not make.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_BEFORE_THE_USER = {"role": "assistant", "content": "I will look at the screen."}


class Chat(HttpModel):
    path = "/chat/completions"

    def write(self, prompt: Prompt) -> dict[str, Any]:
        quirks = self.quirks(prompt.model)
        messages = [{"role": "system", "content": prompt.system}, self._user(prompt.opening)]
        for turn in prompt.turns:
            messages += self._turn(turn, quirks)
        request: dict[str, Any] = {"model": prompt.model, "messages": messages}
        if prompt.tools:
            request["tools"] = [as_chat_tool(tool) for tool in prompt.tools]
            request["tool_choice"] = "auto" if prompt.may_call else "none"
            request["parallel_tool_calls"] = prompt.most_calls > 1
        if quirks >= {"caches_by_mark", "passes_cache_mark"}:
            request["cache_control"] = {"type": "ephemeral"}  # here, it changes no message
        return request

    def _turn(self, turn: Exchange, quirks: frozenset[Quirk]) -> Iterator[dict[str, Any]]:
        calls = [
            {
                "id": _call_id(call, quirks),
                "type": "function",
                "function": {"name": call.tool, "arguments": call.arguments},
                **call.echo,
            }
            for call in turn.reply.calls
        ]
        if calls and "signs_calls" in quirks:
            calls[0].setdefault("extra_content", _UNSIGNED)
        message = {"role": "assistant", "content": turn.reply.text or None, **_echo(turn, quirks)}
        yield message | ({"tool_calls": calls} if calls else {})
        for call, result in turn.answered_calls:
            yield {"role": "tool", "tool_call_id": _call_id(call, quirks), "content": result.text}
        if calls and "mistral_format" in quirks:
            yield _BEFORE_THE_USER
        yield self._user(turn.view)

    def _user(self, parts: Iterable[Part]) -> dict[str, Any]:
        detail = {"detail": self.settings.image_detail} if self.settings.image_detail else {}
        content = [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {"type": "image_url", "image_url": {"url": part.url, **detail}}
            for part in parts
        ]
        return {"role": "user", "content": content}

    def read(self, reply: Any) -> Reply:
        choice = reply["choices"][0]
        finish = choice.get("finish_reason") or ""
        if "MALFORMED_FUNCTION_CALL" in finish.upper():
            raise Fault("invalid_tool_call", "The provider found the call malformed.")
        if finish == "error":
            raise ValueError(finish)
        message = choice["message"]
        if refusal := message.get("refusal") or (_FILTERED.search(finish) and finish):
            raise refused(refusal)
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        usage = reply.get("usage") or {}
        cache = usage.get("prompt_tokens_details") or {}
        return Reply(
            text=content.strip(),
            calls=tuple(map(_call, message.get("tool_calls") or ())),
            was_cut_off=finish == "length",
            usage=Usage.of_tokens(
                usage.get("prompt_tokens"),
                cache.get("cached_tokens"),
                # Gemini counts its thinking only in the total.
                max(usage.get("completion_tokens") or 0, _beyond_the_prompt(usage)),
                cache.get("cache_write_tokens"),
            ),
            echo={name: message[name] for name in _MESSAGE_ECHOES if message.get(name)},
        )


def _beyond_the_prompt(usage: dict[str, Any]) -> int:
    total, prompt = usage.get("total_tokens"), usage.get("prompt_tokens")
    return int(total - prompt) if total and prompt else 0


def _echo(turn: Exchange, quirks: frozenset[Quirk]) -> dict[str, Any]:
    left_out: tuple[str, ...] = () if "plain_reasoning" in quirks else ("reasoning",)
    if "binds_thinking" in quirks and not turn.is_unchanged:
        left_out = _THINKING
    return {name: value for name, value in turn.reply.echo.items() if name not in left_out}


def _call_id(call: Call, quirks: frozenset[Quirk]) -> str:
    if "mistral_format" in quirks and not re.fullmatch("[a-zA-Z0-9]{9}", call.id):
        return hashlib.sha256(call.id.encode()).hexdigest()[:9]
    return call.id


def _call(call: Any) -> Call:
    arguments = call["function"].get("arguments") or ""
    return Call(
        id=str(call.get("id") or ""),
        tool=str(call["function"].get("name")),
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments),
        echo={"extra_content": call["extra_content"]} if call.get("extra_content") else {},
    )
