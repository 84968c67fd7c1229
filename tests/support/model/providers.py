"""What each provider demands beyond its dialect, by its documents and by public reports."""

import hashlib
import json
import re

from tests.support.model.rules import require


class Provider:
    window = 128_000
    most_images = 100

    def check(self, path, seen):
        """Raises `Broken` for a request that the provider refuses, or would serve badly."""

    def finish(self, reply, seen):
        """Makes the dialect's reply into this provider's."""


class OpenAI(Provider):
    def check(self, path, seen):
        require(path == "/v1/responses" or not seen.tools, "function tools need /v1/responses")

    def finish(self, reply, seen):
        for number, item in enumerate(reply.get("output", ())):
            item["id"] = f"{item['type']}_{reply['id']}_{number}"


class Azure(OpenAI):
    most_images = 50

    def finish(self, reply, seen):
        super().finish(reply, seen)
        if "reasoning.encrypted_content" not in seen.body.get("include", ()):
            for item in reply.get("output", ()):
                item.pop("encrypted_content", None)


class Anthropic(Provider):
    window = 200_000
    most_images = 20

    def check(self, path, seen):
        require(path == "/v1/messages", "another provider's path")


class Gemini(Provider):
    window = 1_000_000

    def check(self, path, seen):
        for message in seen.body["messages"]:
            for call in message.get("tool_calls", ())[:1]:
                signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
                valid = (_digest(call["function"]), "skip_thought_signature_validator")
                require(signature in valid, "a function call is missing a thought_signature")

    def finish(self, reply, seen):
        for call in (_message(reply)["tool_calls"] or ())[:1]:
            call["extra_content"] = {"google": {"thought_signature": _digest(call["function"])}}
        usage = reply["usage"]  # whose total alone has the thinking
        usage["total_tokens"] = usage["prompt_tokens"] + usage["completion_tokens"] + 300


class Mistral(Provider):
    most_images = 8

    def check(self, path, seen):
        roles = " ".join(message["role"] for message in seen.body["messages"])
        require("tool user" not in roles, "Unexpected role 'user' after role 'tool'")
        for call_id in seen.call_ids:
            require(re.fullmatch("[a-zA-Z0-9]{9}", call_id), "a call id must have a length of 9")

    def finish(self, reply, seen):
        _message(reply).pop("reasoning_content", None)
        for call in _message(reply)["tool_calls"] or ():
            call["id"] = _digest(call["id"])[:9]


class ClaudeAtOpenRouter(Provider):
    window = 200_000
    most_images = 20

    def check(self, path, seen):
        messages = seen.body["messages"]
        for number, message in enumerate(messages):
            for detail in message.get("reasoning_details", ()):
                is_bound = detail["signature"] == _digest(seen.tools, messages[:number])
                require(is_bound, "a thinking block is bound to a different conversation")
        require(seen.body.get("cache_control") == {"type": "ephemeral"}, "nothing would be cached")

    def finish(self, reply, seen):
        if thought := _message(reply).pop("reasoning_content", None):
            signature = _digest(seen.tools, seen.body["messages"])
            detail = {"type": "reasoning.text", "text": thought, "signature": signature}
            _message(reply).update(reasoning=thought, reasoning_details=[detail])
        reply["usage"]["prompt_tokens_details"]["cache_write_tokens"] = 50


class VLLM(Provider):
    window = 32_768

    def finish(self, reply, seen):
        _message(reply)["reasoning"] = _message(reply).pop("reasoning_content", None)


class Ollama(VLLM):
    def check(self, path, seen):
        require(seen.tokens <= 4_096, "the task would be dropped without a word")


class Local(Provider):
    window = 32_768


PROVIDERS = {
    "openai": OpenAI(),
    "azure": Azure(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "mistral": Mistral(),
    "openrouter": ClaudeAtOpenRouter(),
    "vllm": VLLM(),
    "ollama": Ollama(),
    "llama.cpp": Local(),
    "lmstudio": Local(),
}


def _message(reply):
    return reply["choices"][0]["message"]


def _digest(*values):
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
