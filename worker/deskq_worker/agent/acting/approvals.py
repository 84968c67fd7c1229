"""Which actions wait for a person, and what that person is shown."""

from dataclasses import dataclass
from typing import Protocol

from deskq_schemas.actions import AskUser, ReadClipboard
from deskq_schemas.decision import Decision, PendingKind
from deskq_schemas.step import Step
from deskq_worker.agent.acting.gestures import acts
from deskq_worker.agent.turn import Proposal, Turn
from deskq_worker.desktop.protocol import Desktop, Guard, Screenshot


@dataclass(frozen=True)
class Query:
    kind: PendingKind
    message: str | None = None


class Reviewer(Protocol):
    async def decide(self, query: Query, step: Step, seen: Screenshot) -> Decision:
        """Record the step as waiting. `JobFailure` if nobody decides in time."""


@dataclass(frozen=True)
class Approvals:
    desktop: Desktop
    reviewer: Reviewer
    for_each_action: bool

    def query_for(self, proposal: Proposal) -> Query | None:
        action = proposal.action
        if isinstance(action, AskUser):
            return Query("question", action.question)
        if proposal.safety_checks:
            return Query("safety_check", " ".join(proposal.safety_checks))
        # The clipboard may hold what the screen does not show.
        if self.for_each_action and (acts(action) or isinstance(action, ReadClipboard)):
            return Query("approval")
        return None

    async def decide(self, query: Query, step: Step, turn: Turn, guard: Guard) -> Decision:
        # Where only the target is judged, the rest of the turn's screenshot may be out of date.
        # The same Pay button can stand beside another invoice.
        is_current = guard is Guard.SURROUNDINGS
        screen = turn.screen if is_current else await self.desktop.show_reviewer(turn.width)
        return await self.reviewer.decide(query, step, screen)
