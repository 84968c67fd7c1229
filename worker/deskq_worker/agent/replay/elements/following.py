"""Takes one row along whichever of a recipe's routes its pages turn out to be."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from deskq_worker.agent.replay.elements.courses import Course, End, Fill, Objection, Push, Question
from deskq_worker.agent.replay.elements.cues import Cue, Prompter
from deskq_worker.agent.replay.elements.outputs import output_in
from deskq_worker.agent.replay.elements.patience import Patience
from deskq_worker.agent.replay.elements.trace import Record
from deskq_worker.agent.replay.elements.views import Scene, Slot, View
from deskq_worker.agent.replay.elements.witness import Witness

_POLL_SECONDS = 0.02
_CHECKED = Question("The form is to be checked before it is sent.")


@dataclass(frozen=True)
class Finish:
    output: Any
    """None if it cannot be read."""


@dataclass
class _Stay:
    """At one stage."""

    before: View | None = None
    """The page at the press that led here."""
    arrival: View | None = None
    arrived_at: Scene | None = None
    """Which need not be read again for the first step, unless it is the answer to the row."""
    tried: set[Fill | Slot] = field(default_factory=set)
    fills: list[tuple[Fill, Scene]] = field(default_factory=list)
    """Those that are next. The whole page is read again only after them."""
    patience: Patience | None = None
    is_handed_over: bool = False


class Follower:
    def __init__(
        self,
        courses: Sequence[Course],
        record: Record,
        witness: Witness,
        prompter: Prompter,
        is_checked: bool,
    ) -> None:
        self._courses, self._record, self._is_checked = list(courses), record, is_checked
        self._witness, self._prompter = witness, prompter
        self._stay, self._presses = _Stay(), 0
        self.miss: tuple[Course, str] | None = None
        self._reason: str | None = None
        slots = (each.slot for c in courses for stage in c.route.stages for each in stage.settings)
        witness.cells |= {slot.name.label for slot in slots if slot.name.role == "cell"}

    def is_leading(self) -> bool:
        self._catch_up()
        return bool(self._courses) and not self._stay.is_handed_over

    def take_reason(self) -> str | None:
        """Why it has last stopped, once."""
        reason, self._reason = self._reason, None
        return reason

    async def cue(self) -> Cue | Finish | None:
        """None if what comes next is not for the recipe to do."""
        stay = self._stay
        if stay.fills and isinstance(cue := await self._prompter.for_fill(*stay.fills[0]), Cue):
            return cue
        stay.fills = []
        arrived_at, stay.arrived_at = stay.arrived_at, None
        while True:
            now, arrived_at = arrived_at or await self._witness.look(), None
            self._catch_up()
            if not self._courses:
                return None
            found = await self._decide(now) if now and not now.is_loading else None
            if isinstance(found, Cue | Finish):
                return found
            if isinstance(found, Question):
                self._stay.is_handed_over, self._reason = True, found.reason
                return None
            if await self._is_waited_out(now):
                self.give_up(found.reason if found else "The page cannot be read.")
                return None

    @property
    def may_store(self) -> bool:
        """Of this stage's press."""
        return self._courses[0].route.has_stored_before(self._courses[0].number + 1)

    async def await_answer(self) -> bool:
        """After a press, until the page is one that a route goes on from. Says if it is."""
        self._catch_up()
        while self._courses:
            now = await self._witness.look()
            if now and not now.is_loading and self._arrived():
                self._stay.arrived_at = (
                    None
                    if self._courses[0].route.has_stored_before(self._courses[0].number)
                    else now
                )
                return True
            if await self._is_waited_out(now):
                break
        return False

    def note_done(self, cue: Cue) -> None:
        stay = self._stay
        if isinstance(cue.does, Fill):
            stay.tried.add(cue.does)
            stay.fills, stay.patience = stay.fills[1:], None
        elif cue.does and cue.does.opens:
            stay.tried.add(cue.does.opens)
            stay.patience = None

    def note_others_turn(self) -> None:
        """What another has begun on a page is theirs to finish."""
        self._catch_up()
        self._stay.is_handed_over |= self._witness.has_input

    def give_up(self, reason: str | None = None) -> None:
        if self._courses and reason:
            self.miss, self._reason = (self._courses[0], reason), reason
        self._courses = []

    async def _is_waited_out(self, now: Scene | None) -> bool:
        stay = self._stay
        stay.patience = stay.patience or Patience(None if stay.tried else stay.before)
        if stay.patience.is_spent(now):
            return True
        await asyncio.sleep(_POLL_SECONDS)
        return False

    def _catch_up(self) -> None:
        for visit in self._witness.visits[self._presses :]:
            self._presses += 1
            if visit.press and not any(c.is_opener(visit.press, visit.end) for c in self._courses):
                self._courses = [course for course in self._courses if course.advance(visit.press)]
                self._stay = _Stay(before=visit.end)

    def _objections(self) -> list[Objection | None]:
        stay, witness = self._stay, self._witness
        if witness.arrival and not stay.tried:
            stay.arrival = witness.arrival.view
        if stay.arrival is None:
            return [Objection("The page cannot be read.")] * len(self._courses)
        return [each.objection_to_arrival(stay.before, stay.arrival) for each in self._courses]

    def _arrived(self) -> list[Course]:
        pairs = zip(self._courses, self._objections(), strict=True)
        return [course for course, objection in pairs if not objection]

    async def _decide(self, now: Scene) -> Cue | Finish | Objection | Question:
        """The oldest route that fits leads. If none does, its objection is the one to tell."""
        first = None
        for course, objection in zip(self._courses, self._objections(), strict=True):
            found = objection or await self._along(course, now)
            if not isinstance(found, Objection):
                self._courses.sort(key=lambda each: each is not course)
                return found
            first = first or found
        assert first
        return first

    async def _along(self, course: Course, now: Scene) -> Cue | Finish | Objection | Question:
        match step := course.next(now.view, self._stay.tried):
            case list():
                cue = await self._prompter.for_fill(step[0], now)
                self._stay.fills = [(fill, now) for fill in step] if isinstance(cue, Cue) else []
                return cue
            case Push():
                if not step.opens and (question := await self._doubt(course, step, now)):
                    return question
                return await self._prompter.for_push(step, now)
            case End():
                return self._finish(course)
        return step

    async def _doubt(self, course: Course, push: Push, now: Scene) -> Question | None:
        route, number = course.route, course.number
        has_used_row = route.has_stored_before(number + 1)
        if self._is_in_doubt(course) and has_used_row and push.target.role != "option":
            return _CHECKED
        for rival in self._arrived() if route.has_sent(number) else ():
            step = rival.next(now.view, self._stay.tried)
            is_other = isinstance(step, Push) and step.label != push.label
            if isinstance(step, list | Question) or (
                isinstance(step, Push) and is_other and await self._prompter.targets_of(step)
            ):
                return Question("Earlier rows have gone different ways from this page.")
        return None

    def _is_in_doubt(self, course: Course) -> bool:
        return self._is_checked or bool(course.route.unexplained(self._record))

    def _finish(self, course: Course) -> Finish | Question:
        route, stay = course.route, self._stay
        if self._is_in_doubt(course):
            return _CHECKED
        if not (route.is_telling and stay.before and stay.arrival):
            return Question("Nothing on the page tells that the row was taken.")
        return Finish(output_in(route.output, (stay.before, stay.arrival, self._record.head)))
