"""Plays the model's part: one call a turn, from the task's steps and the real screenshot."""

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from deskq_schemas import actions
from deskq_worker.agent.conversation.prompts import REPLAYED
from deskq_worker.agent.model import Call, Image, Limits, Part, Prompt, Reply, ToolSpec
from deskq_worker.desktop.hosting.programs import require_programs
from deskq_worker.models.offline import ocr
from deskq_worker.models.offline.script import Instruction, parse

_LOOKS_FOR_CLICK = 3
_LOOKS_FOR_WAIT = 10
_REPLAYED_STEP = re.compile(r"^(\w+) (\{.*\}) -> Done", re.MULTILINE)
_VERBS = {
    "type_text": "type",
    "fill_field": "type",
    "press_keys": "press",
    "double_click": "double-click",
}


@dataclass(frozen=True)
class Place:
    """How far the task has come. It travels in the transcript, as a provider's reasoning does."""

    step: int = 0
    typed: int = 0
    """Characters of that step's text."""
    looks: int = 0
    readings: tuple[str, ...] = ()


class CannotFollow(Exception):
    pass


class Offline:
    def __init__(self) -> None:
        require_programs(["tesseract"])

    async def limits(self, name: str) -> Limits:
        return Limits(context_window=sys.maxsize)

    async def probe(self, name: str, *, thorough: bool, tools: Sequence[ToolSpec] = ()) -> None:
        pass

    async def close(self) -> None:
        pass

    async def ask(self, prompt: Prompt) -> Reply:
        if not prompt.tools:
            return Reply(await _judge(str(prompt.opening[0]), prompt.images[-1]))
        place = Place()
        try:
            steps = parse(str(prompt.opening[0]))
            place = _place(prompt, steps)
            if not prompt.may_call:
                return Reply(f"Followed {place.step} of the task's {len(steps)} steps.")
            action, note, place = await _next(steps, place, prompt.images[-1])
        except (ValueError, CannotFollow) as problem:
            action, note = actions.Done(summary=str(problem), success=False), ""
        call = Call("", action.tool, json.dumps(action.model_dump(), ensure_ascii=False))
        return Reply(note, (call,), echo={"place": place})


async def _judge(statement: str, screen: Image) -> str:
    """All that it can tell of a statement is whether the words that it quotes are there."""
    labels = await ocr.read_labels(screen)
    for words in re.findall(r'["“](.+?)["”]', statement) or [statement]:
        if not ocr.find(words, labels):
            return f'NO. The offline dialect looks only for quoted words, and found no "{words}".'
    return "YES. The words are there."


def _place(prompt: Prompt, steps: list[Instruction]) -> Place:
    """After the last call that was performed, and whatever has been replayed since. A skipped
    call is made again."""
    since: list[Part] = []
    for turn in reversed(prompt.turns):
        (result,), since = turn.results, [*turn.view, *since]
        if result.succeeded:
            return _after_replay(turn.reply.echo["place"], since, steps)
        if result.outcomes != ("skipped",):
            raise CannotFollow(f"Stopped at {turn.reply.text or 'the end'}. {result.text}")
    return _after_replay(Place(), [*prompt.opening[1:], *since], steps)


def _after_replay(place: Place, parts: Sequence[Part], steps: list[Instruction]) -> Place:
    """Like any model, it learns from the words of the handover what has been done for it."""
    told = "\n".join(part for part in parts if isinstance(part, str) and part.startswith(REPLAYED))
    for tool, arguments in _REPLAYED_STEP.findall(told):
        place = _past(place, steps, tool, json.loads(arguments))
    return place


def _past(place: Place, steps: list[Instruction], tool: str, given: dict[str, Any]) -> Place:
    """A recipe fills fields in its own way, and may click where the task presses Enter."""
    verb, text = _VERBS.get(tool, tool), given.get("text", "")
    for number, step in enumerate(steps[place.step :], place.step):
        rest = step.text[place.typed * (number == place.step) :]
        is_enter = step.word == "enter" or (step.verb == "type" and rest.endswith("\n"))
        if verb == step.verb == "type" and text in rest:
            left = rest.partition(text)[2]
            left = left.lstrip("\t") if tool == "fill_field" and not left.strip("\t") else left
            typed = len(step.text) - len(left) if left else 0
            return replace(place, step=number + (not left), typed=typed)
        if verb != "type" and (verb in step.verb or ("target" in given and is_enter)):
            return replace(place, step=number + 1, typed=0)
    raise CannotFollow(f"A {tool} was replayed that is not among the task's steps.")


async def _next(
    steps: list[Instruction], place: Place, screen: Image
) -> tuple[actions.Action, str, Place]:
    """The next action, a note on it, and the place after it."""
    for step in steps[place.step :]:
        after = replace(place, step=place.step + 1, typed=0, looks=0)
        if action := _blind_action(replace(step, text=step.text[place.typed :])):
            return action, step.source, after
        labels = await ocr.read_labels(screen)
        if step.verb == "read":
            place = replace(after, readings=(*place.readings, ocr.as_text(labels)))
        elif not (matches := ocr.find(step.text, labels)):
            most_looks = _LOOKS_FOR_WAIT if step.verb == "wait for" else _LOOKS_FOR_CLICK
            if place.looks + 1 >= most_looks:
                raise CannotFollow(f"Cannot {step.source}: those words are not on the screen.")
            return actions.Wait(seconds=1), step.source, replace(place, looks=place.looks + 1)
        elif step.verb == "wait for":
            place = after
        else:
            return _click(step, matches, screen), step.source, after
    summary = "\n\n".join(place.readings) or "Followed every step."
    return actions.Done(summary=summary, success=True), "", place


def _blind_action(step: Instruction) -> actions.Action | None:
    middle = actions.GRID // 2
    match step.verb:
        case "type":
            return actions.TypeText(text=step.text)
        case "press":
            return actions.PressKeys(keys=[step.word])
        case "wait":
            return actions.Wait(seconds=step.number or 1)
        case "scroll":
            scroll = {"x": middle, "y": middle, "direction": step.word, "amount": step.number or 3}
            return actions.Scroll.model_validate(scroll)
    return None


def _click(step: Instruction, matches: list[ocr.Match], screen: Image) -> actions.Action:
    if not step.word:  # a button that says just "Save" is meant, not the title "Save As"
        matches = [match for match in matches if match.is_whole_label] or matches
        if len(matches) > 1:
            raise CannotFollow(
                f"Cannot {step.source}: those words are on the screen {len(matches)} times. "
                f'Say the first "{step.text}" or the last "{step.text}".'
            )
    match = matches[-1 if step.word == "last" else 0]
    x = round(match.x * actions.GRID / screen.width)
    y = round(match.y * actions.GRID / screen.height)
    if step.verb == "double-click":
        return actions.DoubleClick(x=x, y=y)
    return actions.Click(x=x, y=y, button="right" if step.verb == "right-click" else "left")
