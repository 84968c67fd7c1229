"""Counts a job's steps, and keeps it from going round in circles."""

import math
from dataclasses import dataclass
from typing import Any

from deskq_schemas.actions import Action
from deskq_worker.agent.acting.results import with_remark
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.turn import Outlook, Result, Turn
from deskq_worker.desktop.protocol import Guard, Point

_REPEATS_TO_WARN = 3
_REPEATS_TO_END = 6
_SKIPS_TO_NARROW = 3
_SKIPS_TO_END = 12
_SAME_PLACE = 0.012  # of the screen: less than from one row of a list to the next
_POSITIONS = {"x", "y", "start_x", "start_y", "end_x", "end_y", "path"}

_UNCHANGED = "The screen did not change."
_REPEATING = "You keep repeating what has had no effect. Try another way, or the job will be ended."


class Stuck(JobFailure):
    def __init__(self, message: str) -> None:
        super().__init__("stuck", message)


@dataclass(frozen=True)
class _Try:
    tool: str
    options: dict[str, Any]
    points: tuple[Point, ...]

    def repeats(self, other: "_Try") -> bool:
        distances = map(math.dist, self.points, other.points)
        is_alike = (self.tool, self.options) == (other.tool, other.options)
        return is_alike and all(distance <= _SAME_PLACE for distance in distances)


class Progress:
    def __init__(self, max_steps: int) -> None:
        self.max_steps = self.steps_left = max_steps
        self.may_conclude = True
        """Not straight after a `done` that failed its checks."""
        self._skips = 0
        self._futile: list[_Try] = []
        """Since the screen last reacted."""
        self._repeats = 0

    @property
    def outlook(self) -> Outlook:
        # On a screen that never holds still, only the target is judged.
        guard = Guard.SURROUNDINGS if self._skips < _SKIPS_TO_NARROW else Guard.TARGET
        return Outlook(self.steps_left, guard)

    def note_empty_turn(self) -> None:
        self._skips += 1

    def note_takeover(self) -> None:
        """A person may have cleared whatever was in the way."""
        self._skips, self._futile, self._repeats = 0, [], 0

    def note(self, action: Action, turn: Turn, result: Result) -> Result:
        """Count the step, and add what its proposer should know about its effect."""
        self._skips = self._skips + 1 if result.outcome == "skipped" else 0
        self.steps_left -= result.outcome != "skipped"
        self.may_conclude = not result.failed_checks and self.steps_left >= 0
        if result.changed:
            self._futile, self._repeats = [], 0
        was_turned_down = result.outcome == "refused" or (
            result.outcome == "failed" and not result.acted
        )
        if result.changed is False:
            return self._note_futile(action, turn, with_remark(result, _UNCHANGED))
        if was_turned_down and not result.failed_checks:
            return self._note_futile(action, turn, result)
        return result

    def _note_futile(self, action: Action, turn: Turn, result: Result) -> Result:
        this = _Try(action.tool, action.model_dump(exclude=_POSITIONS), turn.space.points(action))
        self._repeats = self._repeats + 1 if any(map(this.repeats, self._futile)) else 1
        self._futile.append(this)
        if self._repeats < _REPEATS_TO_WARN:
            return result
        return with_remark(result, _REPEATING)

    def check(self) -> None:
        if self._repeats >= _REPEATS_TO_END:
            problem = f"went on repeating itself to no effect, last with {self._futile[-1].tool}"
            raise Stuck(f"The model {problem}.")
        if self._skips >= _SKIPS_TO_END:
            raise Stuck(f"The target changed before it could be acted on, {self._skips} times.")
