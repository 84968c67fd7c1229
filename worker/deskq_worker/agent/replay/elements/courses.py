"""One row's way along one route: what it is to do next, given the page. It reads nothing."""

from collections.abc import Collection
from dataclasses import dataclass

from deskq_worker.agent.replay.elements.expectations import described
from deskq_worker.agent.replay.elements.routes import Route
from deskq_worker.agent.replay.elements.stages import Setting, Stage
from deskq_worker.agent.replay.elements.targets import Target
from deskq_worker.agent.replay.elements.trace import Press, Record
from deskq_worker.agent.replay.elements.views import Slot, View
from deskq_worker.agent.replay.texts import Row, in_words
from deskq_worker.agent.text import quoted


@dataclass(frozen=True)
class Fill:
    slot: Slot
    text: str


@dataclass(frozen=True)
class Push:
    target: Target
    label: str
    row: Row
    opens: Slot | None = None


@dataclass(frozen=True)
class Objection:
    """The page is not as the route has it, or not yet."""

    reason: str


@dataclass(frozen=True)
class Question:
    """The page is as expected, but the route cannot tell what is to be done on it."""

    reason: str


@dataclass(frozen=True)
class End:
    pass


Next = list[Fill] | Push | Objection | Question | End


class Course:
    def __init__(self, route: Route, record: Record) -> None:
        self.route, self._record = route, record
        self._visits, self._position = route.shape.unrolled(len(record.lines)), 0

    @property
    def number(self) -> int:
        return self._visits[self._position][0]

    @property
    def stage(self) -> Stage:
        return self.route.stages[self.number]

    @property
    def row(self) -> Row:
        return self._record.at(self._visits[self._position][1])

    def is_opener(self, press: Press, before: View) -> bool:
        """The same button may send the form, once nothing is missing from it."""
        wants, there = self.stage.wants(self._record, self._visits[self._position][1]), before.slots
        openers = ((each.opener, row) for each, slot, row in wants if slot not in there)
        return any(each and each.label.text_for(row) == press.label for each, row in openers)

    def advance(self, press: Press) -> bool:
        """False if that press has left the route."""
        is_on_route = bool(self.stage.target and self.stage.target.allows(press, self.row))
        self._position += is_on_route
        return is_on_route

    def objection_to_arrival(self, before: View | None, arrival: View) -> Objection | None:
        """`before` is the page as it was at the last press."""
        reason = self.stage.arrival.objection_to_place(arrival, self.row)
        if before and self._position and not reason:
            number, line = self._visits[self._position - 1]
            if answer := self.route.stages[number].answer:
                has_sent = self.route.has_sent(number)
                reason = answer.objection(before, arrival, self._record.at(line), has_sent)
        reason = reason or self.stage.arrival.objection(arrival, self.row)
        return Objection(reason) if reason else None

    def next(self, now: View, tried: Collection[Fill | Slot]) -> Next:
        """`tried` are this stage's fills so far, and the slots that openers were pressed for."""
        stage, fills, question = self.stage, list[Fill](), None
        for setting, slot, row in stage.wants(self._record, self._visits[self._position][1]):
            match self._for_setting(setting, slot, row, now, tried):
                case Fill() as fill:
                    fills.append(fill)
                case Question() as asked:
                    question = question or asked
                case Push() | Objection() as obstacle:
                    if not fills:  # a control may be missing for want of what is in question
                        return (
                            question if question and isinstance(obstacle, Objection) else obstacle
                        )
                    break
        if fills:
            reason = stage.arrival.objection_to_place(now, self.row)
            return Objection(reason) if reason else fills
        if stage.is_opaque:
            question = Question("Earlier rows did something here that cannot be repeated.")
        return question or self._leaving(now)

    def _for_setting(
        self, setting: Setting, slot: Slot, row: Row, now: View, tried: Collection[Fill | Slot]
    ) -> Fill | Push | Objection | Question | None:
        control, name = now.slots.get(slot), described(slot.name)
        text, is_known_form = setting.rule.text_for(row), now.names.keys() <= self.stage.ready.names
        is_needed = text != "" and setting.rule.columns
        if control is None and setting.is_optional and is_known_form and not is_needed:
            return None
        if text is None:
            return Question(_doubt(setting, name))
        if control is None:
            label = setting.opener and setting.opener.label.text_for(row)
            if setting.opener and label and slot not in tried:
                return Push(setting.opener, label, row, opens=slot)
            return Objection(f"There is no {name}.")
        if not setting.is_of_lines and now.names[slot.name] > max(setting.counts):
            return Objection(f"There is more than one {name}.")
        if text in (control.typed, control.value) or (not text and setting.rule.keeps_default):
            return None
        if (fill := Fill(slot, text)) in tried or (slot.name.role == "cell" and control.value):
            return Objection(f"The {name} holds {quoted(control.value)}.")
        if not text and setting.rule.columns and not setting.rule.branches:
            return Question(f"No row has shown what the {name} is to hold for an empty value.")
        return fill

    def _leaving(self, now: View) -> Push | Objection | Question | End:
        target = self.stage.target
        if reason := self.stage.ready.objection(now, self.row):
            return Objection(reason)
        if target is None:
            return End()
        if (label := target.label.text_for(self.row)) is None:
            return Question("No column tells what is to be pressed here.")
        return Push(target, label, self.row)


def _doubt(setting: Setting, name: str) -> str:
    if len(readings := setting.rule.readings) > 1:
        rivals = " or ".join(quoted(in_words(each)) for each in readings[:3])
        return f"The {name} could take {rivals}, which have been the same until this row."
    if setting.rule.branches:
        return f"No row has shown what the {name} is to hold for this row's values."
    return f"No column gives what the {name} is to hold."
