"""Decides whether a reply can be acted on, and tidies it so that strict servers take it back."""

import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from deskq_schemas.actions import Action, Done
from deskq_worker.agent.model import Call, Fault, Reply
from deskq_worker.agent.tools.toolbox import Toolbox

_MOST_EXTRA_CALLS = 4
_CALL_AS_TEXT = re.compile(
    r"""<\|?(tool_call|function)[>=|_]|\[TOOL_CALLS\]"""
    r"""|^\W*(json)?\W*\{\s*"(name|tool|action)"\s*:.*"(arguments|parameters)"\s*:""",
    re.DOTALL,
)


@dataclass(frozen=True)
class Intent:
    reply: Reply
    """As the history will hold it."""
    actions: Sequence[Action] = ()
    """Those of the first call."""
    extra: Sequence[Action] = ()
    """One for each further call."""
    answer: Done | None = None
    """In place of any call."""


def vet(reply: Reply, toolbox: Toolbox, used_ids: set[str]) -> Intent:
    if reply.was_cut_off:  # even arguments that parse may have lost their end
        raise Fault("invalid_tool_call", "The reply was cut off at the length limit.")
    if not reply.calls:
        _require_an_answer(reply)
        return Intent(reply, answer=toolbox.parse_answer(reply.text))
    first, *others = reply.calls
    actions, extra = toolbox.parse(first), list(_valid(others[:_MOST_EXTRA_CALLS], toolbox))
    calls = tuple(_tidy(call, used_ids) for call in [first, *(call for call, _ in extra)])
    return Intent(replace(reply, calls=calls), actions, [action for _, action in extra])


def _require_an_answer(reply: Reply) -> None:
    if not reply.text.strip():
        raise Fault("invalid_tool_call", "The reply was empty.")
    if _CALL_AS_TEXT.search(reply.text):
        raise Fault("invalid_tool_call", "The call was written as text instead of being made.")


def _valid(calls: Iterable[Call], toolbox: Toolbox) -> Iterable[tuple[Call, Action]]:
    # Some servers refuse every later request while a broken call stays in the history.
    for call in calls:
        try:
            yield call, toolbox.parse(call)[0]
        except Fault:
            continue


def _tidy(call: Call, used_ids: set[str]) -> Call:
    if not call.id or call.id in used_ids:
        call = replace(call, id=f"call_{secrets.token_hex(8)}")
    used_ids.add(call.id)
    return replace(call, arguments=call.arguments or "{}")
