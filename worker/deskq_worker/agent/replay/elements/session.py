"""Replay by elements for one job: what it follows, what it reports, and what it teaches."""

import asyncio
from dataclasses import replace
from datetime import date
from typing import Any

from deskq_schemas.job import Job
from deskq_schemas.replay import Miss, RecipeSummary, ReplayReport
from deskq_schemas.template import (
    cell,
    head_columns_in,
    line_columns_in,
    line_within,
    lines_in,
)
from deskq_schemas.usage import Usage
from deskq_worker.agent.checking.moments import looks_like_date
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.replay.elements import wording
from deskq_worker.agent.replay.elements.courses import Course
from deskq_worker.agent.replay.elements.cues import Prompter
from deskq_worker.agent.replay.elements.following import Follower
from deskq_worker.agent.replay.elements.patience import Patience
from deskq_worker.agent.replay.elements.pupil import Pupil
from deskq_worker.agent.replay.elements.recipe import Recipe
from deskq_worker.agent.replay.elements.trace import Record, Trace, Visit, joined
from deskq_worker.agent.replay.elements.witness import Witness
from deskq_worker.agent.replay.reporting import AUDIT_EVERY, Tally, with_spending

_MOST_VISITS = 500
_POLL_SECONDS = 0.1
_UNANSWERED = "The page has not answered as it did when earlier rows were saved."


class ElementSession:
    def __init__(
        self, job: Job, template: str, recipe: Recipe | None, read_back: ReadBack, uses: int
    ) -> None:
        """`uses` is how many rows have asked for the recipe, with this one."""
        self.recipe, self._read_back = recipe or Recipe(), read_back
        self._record, self._words = (
            _record_of(job, template),
            f"{template} {job.instructions or ''}",
        )
        self.tally, self.witness = Tally(read_back), Witness(read_back)
        self.pupil = Pupil(self.witness, read_back) if job.taught else None
        self.follower: Follower | None = None
        self._last: Visit | None = None
        routes = [route for route in self.recipe.routes if route.takes(self._record)]
        if job.acted:  # it goes on from wherever an earlier try has left things
            self.tally.flaw = "It was a retry of a row that had acted."
        elif routes and (job.taught or uses % AUDIT_EVERY):
            courses = [Course(route, self._record) for route in routes]
            prompter, is_checked = Prompter(read_back, self.witness), job.replay != "full"
            self.follower = Follower(courses, self._record, self.witness, prompter, is_checked)
            read_back.doubt = self._doubt_of_ending

    async def _doubt_of_ending(self) -> str | None:
        """Whoever has finished the row, its save must have been answered as a good one is."""
        witness, routes = self.witness, [each for each in self.recipe.routes if each.is_telling]
        if not routes:
            return None
        patience = Patience()
        while not ((now := await witness.look()) and not now.is_loading):
            if patience.is_spent(now):
                break
            await asyncio.sleep(_POLL_SECONDS)
        pages = [each.arrival for each in witness.visits[1:]]
        pages += [witness.arrival.view] if witness.arrival else []
        answers = [(each.end, after) for each, after in zip(witness.visits, pages, strict=False)]
        is_saved = any(
            route.is_ended_by(*each, self._record) for route in routes for each in answers
        )
        return None if is_saved else _UNANSWERED

    def note_finish(self) -> None:
        """The follower has seen the page that follows a good save."""
        self._read_back.doubt = None
        if self.follower:
            self.follower.give_up()

    def note_takeover(self) -> None:
        """Only a teacher's input is watched."""
        self.tally.steps["person"] += 1
        self.tally.flaw = self.tally.flaw if self.pupil else "A person took over."
        if self.follower:
            self.follower.give_up()

    async def note_ending(self) -> None:
        """While the last page still shows."""
        self._last = await self.witness.last_visit()

    @property
    def has_lesson(self) -> bool:
        return not self.tally.flaw and any(self.tally.steps[each] for each in ("model", "person"))

    def report(self, usage: Usage) -> ReplayReport:
        misses = []
        if self.follower and self.follower.miss:
            course, reason = self.follower.miss
            step = wording.step_number(self.recipe, course.route, course.number)
            misses.append(Miss(step=step, reason=reason))
        return self.tally.report(usage, self.recipe.spendings, misses, bool(self.follower))

    def taught(self, recipe: Recipe | None, usage: Usage, output: Any) -> Recipe:
        """`recipe` is the latest, which other rows may have added to meanwhile."""
        recipe, witness = recipe or Recipe(), self.witness
        if witness.is_blind or self._read_back.has_unread or not self._last:
            return recipe if recipe.routes else replace(recipe, blind_rows=recipe.blind_rows + 1)
        if witness.is_spoilt or len(witness.visits) > _MOST_VISITS:
            return recipe
        if not self.tally.steps["replay"] and self.tally.steps["model"]:
            recipe = replace(recipe, spendings=with_spending(recipe.spendings, usage))
        # What a person types is meant, though the task may not say so. But a date may be today's.
        hide = self._read_back.boundary.secrets.hide_in_reading
        typed = (hide(text.written) for text in witness.typed_by_person.values())
        meant = (t for t in typed if not looks_like_date(t) and str(date.today().year) not in t)
        visits, words = joined([*witness.visits, self._last]), " ".join([self._words, *meant])
        trace = Trace(self._record, visits, words, output, bool(self.tally.steps["person"]))
        return recipe.learning(trace, has_missed=bool(self.follower and self.follower.miss))


def summary_of(recipe: Recipe) -> RecipeSummary:
    problem = "Its rows work where nothing can be read, which only a model's pixels can teach."
    return RecipeSummary(
        rows=recipe.rows,
        ready=bool(recipe.routes),
        steps=wording.steps_of(recipe),
        problem=problem if recipe.is_blind else wording.problem_of(recipe),
    )


def _record_of(job: Job, template: str) -> Record:
    row, of_lines = job.row or {}, line_columns_in([template])
    lines = (line_within(row, line) for line in lines_in(row) if of_lines)
    return Record(
        {name: cell(row, name, optional=[name]) for name in head_columns_in([template])},
        tuple({name: cell(line, name, optional=[name]) for name in of_lines} for line in lines),
    )
