"""Counts a job's steps, and keeps it from going round in circles."""

from deskq_schemas.actions import Action
from deskq_worker.agent.acting.results import with_remark
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.turn import Result, Turn
from deskq_worker.desktop.protocol import Guard

_REPEATS_TO_WARN = 3
_REPEATS_TO_END = 6
_SKIPS_TO_NARROW = 3
_SKIPS_TO_END = 12

_UNCHANGED = "The screen did not change."
_REPEATING = (
    "You have now done this {times} times to no effect. Try another way, or the job will be ended."
)


class Progress:
    def __init__(self, max_steps: int) -> None:
        self.max_steps = self.steps_left = max_steps
        self._skips = 0
        self._futile: Action | None = None
        self._repeats = 0

    @property
    def guard(self) -> Guard:
        """On a screen that never holds still, only the target is judged."""
        return Guard.SURROUNDINGS if self._skips < _SKIPS_TO_NARROW else Guard.TARGET

    def note(self, action: Action, turn: Turn, result: Result) -> Result:
        """Count the step, and add what its proposer should know about its effect."""
        self._skips = self._skips + 1 if result.outcome == "skipped" else 0
        self.steps_left -= result.outcome != "skipped"
        if result.changed is None:
            return result
        if result.changed:
            self._futile, self._repeats = None, 0
            return result
        self._repeats = self._repeats + 1 if action == self._futile else 1
        self._futile, result = action, with_remark(result, _UNCHANGED)
        if self._repeats < _REPEATS_TO_WARN:
            return result
        return with_remark(result, _REPEATING.format(times=self._repeats))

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
