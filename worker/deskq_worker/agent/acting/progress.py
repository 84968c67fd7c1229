"""Keeps a job from going round in circles."""

from deskq_schemas.actions import Action
from deskq_schemas.step import Outcome
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.journal import JobFailure
from deskq_worker.desktop.protocol import Scrutiny

_REPEATS_TO_WARN = 3
_REPEATS_TO_END = 6
_SKIPS_TO_NARROW = 3
_SKIPS_TO_END = 12


class Progress:
    def __init__(self) -> None:
        self.steps = 0
        """Those that count towards `max_steps`."""
        self._skips = 0
        self._futile: Action | None = None
        self._repeats = 0

    @property
    def scrutiny(self) -> Scrutiny:
        """On a screen that never holds still, only the target is judged."""
        return "surroundings" if self._skips < _SKIPS_TO_NARROW else "target"

    def count(self, outcome: Outcome) -> None:
        self._skips = self._skips + 1 if outcome == "skipped" else 0
        self.steps += outcome != "skipped"

    def remark_on(self, action: Action, changed: bool) -> str:
        """What the model should know about the effect of an input."""
        if changed:
            self._futile, self._repeats = None, 0
            return ""
        self._repeats = self._repeats + 1 if action == self._futile else 1
        self._futile = action
        if self._repeats < _REPEATS_TO_WARN:
            return f" {prompts.UNCHANGED}"
        return f" {prompts.UNCHANGED} {prompts.REPEATING.format(times=self._repeats)}"

    def check(self) -> None:
        if self._futile and self._repeats >= _REPEATS_TO_END:
            raise JobFailure(
                "stuck",
                f"The model made the same {self._futile.tool} call {self._repeats} times "
                "on a screen that did not change.",
            )
        if self._skips >= _SKIPS_TO_END:
            raise JobFailure(
                "stuck", f"The target changed before it could be acted on, {self._skips} times."
            )
