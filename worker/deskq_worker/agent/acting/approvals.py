"""Which actions wait for a person, and what the model is told of the decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from deskq_schemas.actions import Action, AskUser, ReadClipboard
from deskq_schemas.decision import Decision, PendingKind
from deskq_schemas.step import Step
from deskq_worker.agent.effects import Effect, acts
from deskq_worker.agent.tools.toolbox import Toolbox
from deskq_worker.desktop.protocol import Screenshot


@dataclass(frozen=True)
class Query:
    kind: PendingKind
    message: str | None = None


class Person(Protocol):
    async def decide(self, query: Query, step: Step, seen: Screenshot) -> Decision:
        """Record the step as waiting. `JobFailure` if nobody decides in time."""


@dataclass(frozen=True)
class Supervision:
    person: Person
    toolbox: Toolbox
    approves_each: bool

    def query_for(self, action: Action, safety_checks: Sequence[str]) -> Query | None:
        if not self.toolbox.allows(action):
            return None  # it will be refused anyway
        if isinstance(action, AskUser):
            return Query("question", action.question)
        if safety_checks:
            return Query("safety_check", " ".join(safety_checks))
        # The clipboard may hold what the screen does not show.
        if self.approves_each and (acts(action) or isinstance(action, ReadClipboard)):
            return Query("approval")
        return None


def in_place_of_action(decision: Decision) -> Effect | None:
    """None if the action may go ahead."""
    if decision.decision == "approve":
        return None
    if decision.decision == "answer":
        return Effect("done", f"the user answers: {decision.message}")
    refusal = Effect("refused", "the user said no. Nothing was performed; try another way or stop.")
    return with_message(refusal, decision)


def with_message(effect: Effect, decision: Decision | None) -> Effect:
    if not (decision and decision.message):
        return effect
    return replace(effect, detail=f"{effect.detail} The user adds: {decision.message}")
