"""Decides whether a reply can be acted on, and tidies it so that strict servers take it back."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from secrets import token_hex

from deskq_schemas.actions import Action, AskUser, Done
from deskq_worker.agent.conversation.verdicts import Verdicts
from deskq_worker.agent.model import Call, Fault, Reply
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.tools.toolbox import Toolbox

_MOST_SURPLUS_CALLS = 4
_CALL_AS_TEXT = re.compile(
    r"""<\|?(tool_call|function)[>=|_]|\[TOOL_CALLS\]"""
    r"""|^\W*(json\W*)?\{\s*"(name|tool|action)"\s*:.*"(arguments|parameters)"\s*:""",
    re.DOTALL,
)


@dataclass(frozen=True)
class Intent:
    reply: Reply
    """As the history will hold it."""
    actions: Sequence[Sequence[Action]] = ()
    """Those of each call that is to be performed."""
    surplus: Sequence[Action] = ()
    """One for each further call."""
    answer: Done | None = None
    """In place of any call."""
    question: str | None = None
    """For the model, about a reply that may be an answer or mere narration."""


class Vetter:
    def __init__(self, toolbox: Toolbox, secrets: Secrets, most_calls: int) -> None:
        self._toolbox = toolbox
        self._secrets = secrets
        self._verdicts = Verdicts(toolbox)
        self._most_calls = most_calls
        self._used_ids: set[str] = set()

    def vet(self, reply: Reply, has_acted: bool) -> Intent:
        if reply.was_cut_off:  # even arguments that parse may have lost their end
            raise Fault("invalid_tool_call", "The reply was cut off at the length limit.")
        try:
            reply = replace(reply, calls=tuple(map(self._toolbox.mend, reply.calls)))
            hidden = self._secrets.hide_in_reply(reply)
        except RecursionError:
            raise Fault("invalid_tool_call", "The reply was nested too deeply.") from None
        if reply.calls:
            intent = self._calls(reply, hidden)
            self._verdicts.note_call()
            return intent
        _require_an_answer(reply)
        if answer := self._verdicts.in_words(hidden.text, has_acted):
            return Intent(hidden, answer=answer)
        return Intent(hidden, question=self._verdicts.question)

    def _calls(self, reply: Reply, hidden: Reply) -> Intent:
        calls, most = list(zip(reply.calls, hidden.calls, strict=True)), self._most_calls
        # One broken call voids them all: the later ones were planned to follow it.
        actions = [self._parse(*call) for call in calls[:most]]
        kept, surplus = list(hidden.calls[:most]), []
        for call, hidden_call in calls[most : most + _MOST_SURPLUS_CALLS]:
            # Some servers refuse every later request while a broken call stays in the history.
            with suppress(Fault):
                surplus.append(self._parse(call, hidden_call)[0])
                kept.append(hidden_call)
        return Intent(replace(hidden, calls=tuple(map(self._tidy, kept))), actions, surplus)

    def _parse(self, call: Call, hidden: Call) -> list[Action]:
        """An action is performed as it was written, though it holds a secret by chance. Only
        words for the user are taken with their secrets hidden."""
        return self._toolbox.parse(hidden if call.tool in (Done.tool, AskUser.tool) else call)

    def _tidy(self, call: Call) -> Call:
        if not call.id or call.id in self._used_ids:
            call = replace(call, id=f"call_{token_hex(8)}")
        self._used_ids.add(call.id)
        return replace(call, arguments=call.arguments or "{}")


def _require_an_answer(reply: Reply) -> None:
    if not reply.text.strip():
        raise Fault("invalid_tool_call", "The reply was empty.")
    if _CALL_AS_TEXT.search(reply.text):
        raise Fault("invalid_tool_call", "The call was written as text instead of being made.")
