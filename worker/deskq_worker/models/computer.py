"""The Responses computer tool. Its output is a screenshot and nothing else."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from deskq_schemas import computer
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.model import Call, Exchange, Image, Prompt, Reply
from deskq_worker.models.responses import Item, Responses


class Computer(Responses):
    def tools(self, prompt: Prompt) -> list[Item]:
        if not prompt.tools:
            return []
        functions = [tool for tool in prompt.tools if tool.name != computer.TOOL]
        return [{"type": "computer"}, *super().tools(replace(prompt, tools=functions))]

    def can_continue(self, turn: Exchange) -> bool:
        return super().can_continue(turn) and not _must_be_text(turn)

    def items(self, turn: Exchange) -> Iterator[Item]:
        if not _must_be_text(turn):
            return super().items(turn)
        ((call, result),) = turn.answered_calls
        note = f" Your note: {turn.reply.text}" if turn.reply.text else ""
        account = f"You asked for {call.arguments}.{note}\n{result.text}"
        return iter([self.user([account, *turn.view])])

    def outputs(self, turn: Exchange) -> Iterator[Item]:
        if not _uses_computer(turn.reply):
            yield from super().outputs(turn)
            return
        ((call, result),) = turn.answered_calls
        screen = next(part for part in turn.view if isinstance(part, Image))
        screenshot = {"type": "computer_screenshot", "image_url": screen.url}
        if self.settings.image_detail:
            screenshot["detail"] = self.settings.image_detail
        output: Item = {"type": "computer_call_output", "call_id": call.id, "output": screenshot}
        if call.safety_checks:
            output["acknowledged_safety_checks"] = call.echo["pending_safety_checks"]
        yield output
        words = [part for part in turn.view if part not in (screen, prompts.SCREEN_NOW)]
        if words or not result.is_routine:
            yield self.user([result.text, *words])

    def read(self, reply: Any) -> Reply:
        read = super().read(reply)
        # A computer call needs a screenshot of its own, so one that is extra leaves the history.
        extra = () if _uses_computer(read) else read.calls[1:]
        kept = (*read.calls[:1], *(call for call in extra if call.tool != computer.TOOL))
        return replace(read, calls=kept)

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


def _uses_computer(reply: Reply) -> bool:
    return bool(reply.calls) and reply.calls[0].tool == computer.TOOL


def _must_be_text(turn: Exchange) -> bool:
    """A call can stay only with its screenshot, and only with its safety checks acknowledged.
    They are once it has been performed, which takes a person's approval."""
    if not _uses_computer(turn.reply):
        return False
    is_unacknowledged = turn.reply.calls[0].safety_checks and turn.results[0].outcomes[0] != "done"
    return bool(is_unacknowledged) or not any(isinstance(part, Image) for part in turn.view)
