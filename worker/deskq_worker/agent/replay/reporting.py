"""What both kinds of replay count and report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from deskq_schemas.actions import AcceptValue, FillField, TypeText
from deskq_schemas.replay import Miss, ReplayReport
from deskq_schemas.usage import Usage
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.turn import Proposal, Result, Turn

ROWS_TO_LEARN = 3
AUDIT_EVERY = 50
_SPENDINGS_KEPT = 10

Spending = tuple[int, float | None]
"""The requests and the cost of a row that the model did alone."""


def with_spending(earlier: Sequence[Spending], usage: Usage) -> tuple[Spending, ...]:
    return *earlier[1 - _SPENDINGS_KEPT :], (usage.requests, usage.cost)


@dataclass
class Tally:
    read_back: ReadBack
    flaw: str | None = None
    """Why nothing can be learned from the row."""
    steps: Counter[str] = field(default_factory=Counter)
    """By source."""

    def note(self, turn: Turn, proposal: Proposal, result: Result) -> None:
        action = proposal.action
        text = action.text if isinstance(action, TypeText | FillField) else ""
        self.steps[turn.source] += result.outcome != "skipped" and not turn.is_plain_answer
        if result.outcome == "refused":
            self.flaw = "A step was refused."
        elif result.acted and result.outcome != "done":
            self.flaw = "A step was cut short, or left a wrong value."
        elif isinstance(action, AcceptValue) and any(
            entry.state == "accepted" for entry in self.read_back.entries.all
        ):
            self.flaw = "A value was accepted, which only the model may do."
        elif text and self.read_back.boundary.secrets.hide(text) != text:
            self.flaw = "A text held a secret's value."

    def report(
        self, usage: Usage, spendings: Sequence[Spending], misses: list[Miss], is_followed: bool
    ) -> ReplayReport:
        spent = spendings if self.steps["replay"] else ()
        costs = [cost for _, cost in spent if cost is not None]
        is_wasted = self.flaw and not is_followed
        return ReplayReport(
            replayed_steps=self.steps["replay"],
            model_steps=self.steps["model"],
            misses=misses,
            requests_saved=fmean(count for count, _ in spent) - usage.requests if spent else 0,
            cost_saved=fmean(costs) - (usage.cost or 0) if costs else None,
            problem=f"Nothing was learned from a row. {self.flaw}" if is_wasted else None,
        )
