"""The Responses API with function tools. A screenshot travels inside its call's output."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from deskq_schemas.usage import Usage
from deskq_worker.agent.model import Call, Exchange, Fault, Image, Part, Prompt, Reply, ToolSpec
from deskq_worker.models.faults import refused
from deskq_worker.models.http_model import HttpModel
from deskq_worker.settings import WorkerSettings

Item = dict[str, Any]

_OUTPUTS_ARE_TEXT = "Output of tool call should be 'Input text'"  # llama.cpp's words
_DOES_NOT_REASON = "Encrypted content is not supported"  # OpenAI's, for its older models


class Responses(HttpModel):
    path = "/responses"

    def __init__(self, settings: WorkerSettings) -> None:
        super().__init__(settings)
        self._outputs_hold_images = True
        self._without_reasoning: set[str] = set()

    async def ask(self, prompt: Prompt) -> Reply:
        """Two refusals teach it something: that screenshots must follow an output in a user
        message, and that a model has no reasoning to ask for."""
        try:
            return await self._continue_or_restart(prompt)
        except Fault as fault:
            if self._outputs_hold_images and _OUTPUTS_ARE_TEXT in str(fault):
                self._outputs_hold_images = False
            elif prompt.model not in self._without_reasoning and _DOES_NOT_REASON in str(fault):
                self._without_reasoning.add(prompt.model)
            else:
                raise
        reply = await self._continue_or_restart(prompt)
        return replace(reply, usage=reply.usage + Usage(requests=1))

    async def _continue_or_restart(self, prompt: Prompt) -> Reply:
        """With `store`, send only what is new for as long as the server can go on from there."""
        held = await self._images_held_after(prompt)
        wasted = Usage()
        if held:
            latest = prompt.turns[-1]
            news = self._request(prompt, self.outputs(latest))
            try:
                reply = await self.send(news | {"previous_response_id": latest.reply.echo["id"]})
                return replace(reply, echo={**reply.echo, "images": held})
            except Fault as fault:
                # The id is gone, or the stored history has outgrown the window.
                if fault.kind not in ("no_access", "rejected", "context_length_exceeded"):
                    raise
                wasted = Usage(requests=1)
        reply = await super().ask(prompt)
        echo = {**reply.echo, "images": len(prompt.images)}
        return replace(reply, echo=echo, usage=reply.usage + wasted)

    async def _images_held_after(self, prompt: Prompt) -> int | None:
        """How many images the stored history would then hold. None if it cannot be continued."""
        if not (self.settings.store and prompt.turns and self.can_continue(prompt.turns[-1])):
            return None
        latest = prompt.turns[-1]
        held = latest.reply.echo["images"] + sum(isinstance(part, Image) for part in latest.view)
        return held if held <= (await self.limits(prompt.model)).images else None

    def can_continue(self, turn: Exchange) -> bool:
        """Not if the reply is ours, or we have dropped or renamed a call of the server's copy."""
        echo = turn.reply.echo
        return bool(echo.get("id")) and echo["call_ids"] == [call.id for call in turn.reply.calls]

    def write(self, prompt: Prompt) -> dict[str, Any]:
        items = [item for turn in prompt.turns for item in self.items(turn)]
        return self._request(prompt, [self.user(prompt.opening), *items])

    def _request(self, prompt: Prompt, items: Iterable[Item]) -> dict[str, Any]:
        request = {
            "model": prompt.model,
            "instructions": prompt.system,  # a previous response does not pass these on
            "input": list(items),
            "store": self.settings.store,
        }
        may_reason = prompt.model not in self._without_reasoning
        if may_reason and "seals_reasoning" in self.quirks(prompt.model):
            request["include"] = ["reasoning.encrypted_content"]
        if self.settings.truncation:
            request["truncation"] = self.settings.truncation
        if prompt.tools:
            request["tools"] = self.tools(prompt.tools)
            request["tool_choice"] = "auto" if prompt.may_call else "none"
            request["parallel_tool_calls"] = prompt.most_calls > 1
        return request

    def tools(self, specs: Sequence[ToolSpec]) -> list[Item]:
        return [{"type": "function", **vars(spec)} for spec in specs]

    def items(self, turn: Exchange) -> Iterator[Item]:
        if "items" in turn.reply.echo:
            yield from turn.reply.echo["items"]
        elif turn.reply.text:
            yield {"role": "assistant", "content": turn.reply.text}
        outputs = self.outputs(turn)
        for call in turn.reply.calls:  # each is followed at once by its output
            yield _call_item(call)
            yield next(outputs)
        yield from outputs

    def outputs(self, turn: Exchange) -> Iterator[Item]:
        can_carry = turn.answered_calls and self._outputs_hold_images
        carrier = turn.reply.calls[-1] if can_carry else None
        for call, result in turn.answered_calls:
            view = turn.view if call is carrier else ()
            has_image = any(isinstance(part, Image) for part in view)
            parts = [result.text, *view]
            output = self.parts(parts) if has_image else "\n".join(map(str, parts))
            yield {"type": "function_call_output", "call_id": call.id, "output": output}
        if carrier is None:
            yield self.user(turn.view)

    def user(self, parts: Iterable[Part]) -> Item:
        return {"role": "user", "content": self.parts(parts)}

    def parts(self, parts: Iterable[Part]) -> list[Item]:
        detail = self.settings.image_detail or "auto"
        return [
            {"type": "input_text", "text": part}
            if isinstance(part, str)
            else {"type": "input_image", "image_url": part.url, "detail": detail}
            for part in parts
        ]

    def read(self, reply: Any) -> Reply:
        if reply.get("status") in ("failed", "cancelled") or reply.get("error"):
            raise ValueError("a failure that came as a 200")
        output, usage = self._resendable(reply["output"]), reply.get("usage") or {}
        cache = usage.get("input_tokens_details") or {}
        said = [part for item in output if item["type"] == "message" for part in item["content"]]
        if refusal := next((part["refusal"] for part in said if part.get("refusal")), None):
            raise refused(refusal)
        calls = [self.call(item) for item in output if item["type"].endswith("_call")]
        return Reply(
            text="".join(part.get("text", "") for part in said).strip(),
            calls=tuple(calls),
            was_cut_off=reply.get("status") == "incomplete",
            usage=Usage.of_tokens(
                usage.get("input_tokens"),
                cache.get("cached_tokens"),
                usage.get("output_tokens"),
                cache.get("cache_write_tokens"),
            ),
            echo={
                "id": reply.get("id"),
                "call_ids": [call.id for call in calls],
                "items": [item for item in output if item["type"] in ("reasoning", "message")],
            },
        )

    def _resendable(self, output: list[Item]) -> list[Item]:
        """Reasoning with no content would be looked up by its id, and not found. What it led to
        is then refused under its own id, which only a computer call cannot do without."""
        kept = [item for item in output if not _is_empty_reasoning(item)]
        is_needed = self.settings.store and any(item["type"] == "computer_call" for item in kept)
        if kept == output or is_needed:
            return output
        return [
            {name: value for name, value in item.items() if name != "id"}
            if item["type"] in ("message", "function_call")
            else item
            for item in kept
        ]

    def call(self, item: Item) -> Call:
        arguments = item.get("arguments") or "{}"
        name = item.get("name") or item["type"]
        return Call(item.get("call_id") or "", name, arguments, item)


def _is_empty_reasoning(item: Item) -> bool:
    has_content = item.get("encrypted_content") or item.get("content")
    return item["type"] == "reasoning" and not has_content


def _call_item(call: Call) -> Item:
    item = {"type": "function_call", **call.echo, "call_id": call.id}
    if item["type"] == "function_call":
        item |= {"name": call.tool, "arguments": call.arguments}
    return item
