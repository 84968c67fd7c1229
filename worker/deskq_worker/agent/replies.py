"""Decides whether a reply can be acted on, and tidies it so that strict servers take it back."""

import re
import secrets
from collections.abc import Iterable
from dataclasses import replace

from deskq_schemas.actions import Action
from deskq_worker.agent.model import Call, Fault, Reply
from deskq_worker.agent.tools import Toolbox

_MOST_EXTRA_CALLS = 4
_CALL_AS_TEXT = re.compile(
    r"""<\|?(tool_call|function)[>=|_]|\[TOOL_CALLS\]"""
    r"""|^\W*(json)?\W*\{\s*"(name|tool|action)"\s*:.*"(arguments|parameters)"\s*:""",
    re.DOTALL,
)


def vet(reply: Reply, toolbox: Toolbox, used_ids: set[str]) -> tuple[Reply, list[Action]]:
    """The reply as the history will hold it, and the action of each of its calls."""
    if not reply.calls:
        _require_an_answer(reply)
        return reply, []
    first, *extra = reply.calls
    parsed = [(first, toolbox.parse(first)), *_valid(extra[:_MOST_EXTRA_CALLS], toolbox)]
    calls = tuple(_tidy(call, used_ids) for call, _ in parsed)
    return replace(reply, calls=calls), [action for _, action in parsed]


def _require_an_answer(reply: Reply) -> None:
    if reply.was_cut_off:
        raise Fault("invalid_tool_call", "The reply was cut off at the length limit.")
    if not reply.text.strip():
        raise Fault("invalid_tool_call", "The reply was empty.")
    if _CALL_AS_TEXT.search(reply.text):
        raise Fault("invalid_tool_call", "The call was written as text instead of being made.")


def _valid(calls: Iterable[Call], toolbox: Toolbox) -> Iterable[tuple[Call, Action]]:
    # Some servers refuse every later request while a broken call stays in the history.
    for call in calls:
        try:
            yield call, toolbox.parse(call)
        except Fault:
            continue


def _tidy(call: Call, used_ids: set[str]) -> Call:
    if not call.id or call.id in used_ids:
        call = replace(call, id=f"call_{secrets.token_hex(8)}")
    used_ids.add(call.id)
    return replace(call, arguments=call.arguments or "{}")
