"""Replay for one job: whether it follows the recipe, what it reports, and what it teaches."""

from dataclasses import replace
from statistics import fmean

from deskq_schemas.job import Job
from deskq_schemas.replay import ReplayReport
from deskq_schemas.template import cell, columns_in
from deskq_schemas.usage import Usage
from deskq_worker.agent.replay.following import Follower
from deskq_worker.agent.replay.learning import MOST_ROWS, STRIKES_TO_AUDIT, Lesson
from deskq_worker.agent.replay.recipe import Recipe
from deskq_worker.agent.replay.recording import Recording
from deskq_worker.agent.secrets import Secrets

_AUDIT_EVERY = 50
_UNREAD = "Some fields cannot be read back, so it runs as checked: the model sees each form first."


class Session:
    def __init__(
        self, job: Job, template: str, recipe: Recipe | None, secrets: Secrets, uses: int = 1
    ) -> None:
        """`uses` is how many rows have asked for the recipe, with this one."""
        row = {name: cell(job.row or {}, name, optional=[name]) for name in columns_in([template])}
        self._recipe, self._words = recipe, f"{template} {job.instructions or ''}"
        self._mode = job.replay
        self.recording = Recording(row, secrets)
        self.follower: Follower | None = None
        if job.acted:  # it goes on from wherever an earlier try has left things
            self.recording.flaw = "It was a retry of a row that had acted."
        elif job.replay and recipe and recipe.is_ready and recipe.covers(row):
            is_audit = uses % _AUDIT_EVERY == 0 or recipe.strikes >= STRIKES_TO_AUDIT
            self.follower = None if is_audit else Follower(recipe, row, job.replay)

    def report(self, usage: Usage) -> ReplayReport:
        steps, follower = self.recording.steps, self.follower
        lessons = self._recipe.lessons if self._recipe and steps["replay"] else []
        costs = [cost for _, cost in lessons if cost is not None]
        flaw = self.recording.flaw
        problem = f"Nothing was learned from a row. {flaw}" if flaw and not follower else None
        if self._mode == "full" and self.recording.has_unread:
            problem = _UNREAD
        return ReplayReport(
            replayed_steps=steps["replay"],
            model_steps=steps["model"],
            misses=follower.misses if follower else [],
            requests_saved=fmean(n for n, _ in lessons) - usage.requests if lessons else 0,
            cost_saved=fmean(costs) - (usage.cost or 0) if costs else None,
            problem=problem,
        )

    def lesson(self, usage: Usage) -> Lesson | None:
        """Of a row that has completed, unless it went just as the recipe says."""
        recording, follower, recipe = self.recording, self.follower, self._recipe
        if recording.flaw or not recording.moves:
            return None
        lesson = Lesson(recording.row, self._words, recording.moves, usage)
        if not (follower and recipe):
            return lesson
        has_news = follower.misses or (follower.has_news and len(recipe.rows) < MOST_ROWS)
        if not (has_news or recipe.strikes):
            return None
        return replace(
            lesson,
            was_replayed=True,
            has_missed=bool(follower.misses),
            overlooked=follower.overlooked(recording.moves),
        )
