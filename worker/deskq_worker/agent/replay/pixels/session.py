"""Replay by pixels for one job: what it follows, what it reports, and what it teaches."""

from dataclasses import replace
from typing import Any

from deskq_schemas.job import Job
from deskq_schemas.replay import RecipeSummary, ReplayReport
from deskq_schemas.template import cell, columns_in
from deskq_schemas.usage import Usage
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.replay.pixels import wording
from deskq_worker.agent.replay.pixels.following import Follower
from deskq_worker.agent.replay.pixels.learning import MOST_ROWS, STRIKES_TO_AUDIT, Lesson, learn
from deskq_worker.agent.replay.pixels.recipe import Recipe
from deskq_worker.agent.replay.pixels.recording import Recording
from deskq_worker.agent.replay.reporting import AUDIT_EVERY, Tally

_UNREAD = "Some fields cannot be read back, so it runs as checked: the model sees each form first."


class PixelSession:
    def __init__(
        self, job: Job, template: str, recipe: Recipe | None, read_back: ReadBack, uses: int
    ) -> None:
        """`uses` is how many rows have asked for the recipe, with this one."""
        row = {name: cell(job.row or {}, name, optional=[name]) for name in columns_in([template])}
        self._recipe, self._words = recipe, f"{template} {job.instructions or ''}"
        self._problem = _UNREAD if job.replay == "full" else None
        self.tally = Tally(read_back)
        self.recording = Recording(row, self.tally)
        self.follower: Follower | None = None
        if job.acted:  # it goes on from wherever an earlier try has left things
            self.tally.flaw = "It was a retry of a row that had acted."
        elif recipe and recipe.is_ready and recipe.covers(row):
            is_audit = uses % AUDIT_EVERY == 0 or recipe.strikes >= STRIKES_TO_AUDIT
            self.follower = None if is_audit else Follower(recipe, row)

    async def note_ending(self) -> None:
        pass

    @property
    def has_lesson(self) -> bool:
        """Not if the row went just as the recipe says."""
        follower, recipe = self.follower, self._recipe
        if self.tally.flaw or not self.recording.moves:
            return False
        if not (follower and recipe):
            return True
        has_news = follower.sentry.misses or (follower.has_news and len(recipe.rows) < MOST_ROWS)
        return bool(has_news or recipe.strikes)

    def report(self, usage: Usage) -> ReplayReport:
        spendings = self._recipe.spendings if self._recipe else ()
        misses = self.follower.sentry.misses if self.follower else []
        report = self.tally.report(usage, spendings, misses, bool(self.follower))
        return report.model_copy(update={"problem": self._problem or report.problem})

    def taught(self, recipe: Recipe | None, usage: Usage, output: Any) -> Recipe:
        """`recipe` is the latest, and is used up."""
        moves = self.recording.moves
        lesson = Lesson(self.recording.row, self._words, moves, usage)
        if sentry := self.follower and self.follower.sentry:
            overlooked, has_missed = sentry.overlooked(moves), bool(sentry.misses)
            lesson = replace(
                lesson, was_replayed=True, has_missed=has_missed, overlooked=overlooked
            )
        return learn(recipe, lesson)


def summary_of(recipe: Recipe) -> RecipeSummary:
    steps, problem = wording.steps_of(recipe), wording.problem_of(recipe)
    return RecipeSummary(rows=len(recipe.rows), ready=recipe.is_ready, steps=steps, problem=problem)
