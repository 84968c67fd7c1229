"""The Responses API with function tools. A screenshot travels inside its call's output."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from deskq_schemas.usage import Usage
from deskq_worker.agent.model import Call, Exchange, Fault, Image, Part, Prompt, Reply
from deskq_worker.models.http_model import HttpModel

Item = dict[str, Any]

_OUTPUTS_ARE_TEXT = "Output of tool call should be 'Input text'"  # llama.cpp's words


class Responses(HttpModel):
    path = "/responses"
    _outputs_hold_images = True

    async def ask(self, prompt: Prompt) -> Reply:
        """Where an output cannot hold an image, screenshots follow in a user message."""
        try:
            return await self._continue_or_restart(prompt)
        except Fault as fault:
            if not (self._outputs_hold_images and _OUTPUTS_ARE_TEXT in str(fault)):
                raise
        self._outputs_hold_images = False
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
        """Not if we have dropped or renamed a call that the server's copy still has."""
        echo = turn.reply.echo
        return bool(echo["id"]) and echo["call_ids"] == [call.id for call in turn.reply.calls]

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
        if self.settings.truncation:
            request["truncation"] = self.settings.truncation
        if tools := self.tools(prompt):
            request["tools"] = tools
            request["tool_choice"] = "auto" if prompt.may_call else "none"
            request["parallel_tool_calls"] = False
        return request

    def tools(self, prompt: Prompt) -> list[Item]:
        return [{"type": "function", **vars(tool)} for tool in prompt.tools]

    def items(self, turn: Exchange) -> Iterator[Item]:
        yield from turn.reply.echo["items"]
        outputs = self.outputs(turn)
        for call in turn.reply.calls:  # each is followed at once by its output
            yield {**call.echo, "call_id": call.id}
            yield next(outputs)
        yield from outputs

    def outputs(self, turn: Exchange) -> Iterator[Item]:
        carrier = (
            turn.reply.calls[-1] if turn.answered_calls and self._outputs_hold_images else None
        )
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
        output, usage = reply["output"], reply.get("usage") or {}
        said = [part for item in output if item["type"] == "message" for part in item["content"]]
        if refusal := next((part["refusal"] for part in said if part.get("refusal")), None):
            raise Fault("rejected", f"The provider refused to answer: {refusal}")
        calls = [self.call(item) for item in output if item["type"].endswith("_call")]
        return Reply(
            text="".join(part.get("text", "") for part in said).strip(),
            calls=tuple(calls),
            was_cut_off=reply.get("status") == "incomplete",
            usage=Usage.of_tokens(
                usage.get("input_tokens"),
                (usage.get("input_tokens_details") or {}).get("cached_tokens"),
                usage.get("output_tokens"),
            ),
            echo={
                "id": reply.get("id"),
                "call_ids": [call.id for call in calls],
                "items": [item for item in output if item["type"] in ("reasoning", "message")],
            },
        )

    def call(self, item: Item) -> Call:
        arguments = item.get("arguments") or "{}"
        name = item.get("name") or item["type"]
        return Call(item.get("call_id") or "", name, arguments, item | {"arguments": arguments})
