"""The Responses computer tool. Its output is a screenshot and nothing else."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from deskq_schemas import computer
from deskq_worker.agent.model import Call, CallResult, Exchange, Image, Limits, Prompt, ToolSpec
from deskq_worker.agent.tools.computer_tool import ComputerTool, functions_among
from deskq_worker.models.responses import Item, Responses
from deskq_worker.models.views import split_screen

TOOL = ComputerTool(computer.STANDS_IN_FOR, computer.ACTIONS.validate_json, in_pixels=True)


class Computer(Responses):
    def tools(self, specs: Sequence[ToolSpec]) -> list[Item]:
        return [{"type": "computer"}, *super().tools(functions_among(specs))]

    async def limits(self, name: str) -> Limits:
        return replace(await super().limits(name), takes_only_screens=True)

    def write(self, prompt: Prompt) -> dict[str, Any]:
        """Beside this tool, a second input image is refused. A call's own screenshot is none."""
        request = super().write(prompt)
        lists = (item.get("content") or item.get("output") for item in request["input"])
        parts = (part for each in lists if isinstance(each, list) for part in each)
        for earlier in [part for part in parts if part.get("type") == "input_image"][:-1]:
            earlier.clear()
            earlier.update(type="input_text", text="(An earlier screenshot is left out.)")
        return request

    def can_continue(self, turn: Exchange) -> bool:
        is_its_own = bool(_computer_calls(turn)) and not _must_be_text(turn)
        return super().can_continue(turn) and is_its_own

    def items(self, turn: Exchange) -> Iterator[Item]:
        if not _must_be_text(turn):
            return super().items(turn)
        lines = [f"Your note: {turn.reply.text}"] if turn.reply.text else []
        for call, result in turn.answered_calls:
            lines += [f"You asked for {call.tool} {call.arguments}.", result.text]
        return iter([self.user(["\n".join(lines), *turn.view])])

    def outputs(self, turn: Exchange) -> Iterator[Item]:
        screen, rest = split_screen(turn.view)
        if not (screen and _computer_calls(turn)):
            yield from super().outputs(turn)
            return
        words = []
        for call, result in turn.answered_calls:
            if call.tool != computer.TOOL:
                yield {"type": "function_call_output", "call_id": call.id, "output": result.text}
                continue
            yield self._screenshot(call, screen)
            if not result.is_routine:
                words.append(result.text)
        if words or rest:
            yield self.user([*words, *rest])

    def _screenshot(self, call: Call, screen: Image) -> Item:
        screenshot = {"type": "computer_screenshot", "image_url": screen.url}
        if self.settings.image_detail:
            screenshot["detail"] = self.settings.image_detail
        output: Item = {"type": "computer_call_output", "call_id": call.id, "output": screenshot}
        if call.safety_checks:
            output["acknowledged_safety_checks"] = call.echo["pending_safety_checks"]
        return output

    def call(self, item: Item) -> Call:
        if item["type"] != "computer_call":
            return super().call(item)
        checks = item.get("pending_safety_checks") or ()
        return Call(
            id=item.get("call_id") or "",
            tool=computer.TOOL,
            arguments=json.dumps(item.get("actions") or [item.get("action")], ensure_ascii=False),
            echo=item,
            safety_checks=tuple(str(check.get("message") or check.get("code")) for check in checks),
        )


def _computer_calls(turn: Exchange) -> list[tuple[Call, CallResult]]:
    return [(call, result) for call, result in turn.answered_calls if call.tool == computer.TOOL]


def _must_be_text(turn: Exchange) -> bool:
    """A computer call can stay only if the provider made it, with a screenshot of its own, and
    with its safety checks acknowledged. They are once it has been performed, which takes a
    person's approval."""
    screen, _ = split_screen(turn.view)
    match _computer_calls(turn):
        case []:
            return False
        case [(call, result)] if call.echo and screen:
            return bool(call.safety_checks) and result.outcomes[0] != "done"
    return True
