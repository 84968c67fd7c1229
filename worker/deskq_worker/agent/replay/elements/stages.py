"""A stage: the page that it expects, what its controls are to hold, and what is then pressed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from deskq_worker.agent.replay.elements.expectations import Answer, Expected
from deskq_worker.agent.replay.elements.rules import Case, Rule
from deskq_worker.agent.replay.elements.targets import Target
from deskq_worker.agent.replay.elements.trace import Record, Trace, Visit
from deskq_worker.agent.replay.elements.views import Name, Slot
from deskq_worker.agent.replay.texts import Row

_CHOSEN = "select", "radio", "checkbox"


@dataclass(frozen=True)
class Witnessed:
    """One row's visit to a stage."""

    trace: Trace
    number: int
    line: int

    @property
    def visit(self) -> Visit:
        return self.trace.visits[self.number]

    @property
    def row(self) -> Row:
        return self.trace.record.at(self.line)


@dataclass(frozen=True)
class Setting:
    slot: Slot
    rule: Rule
    opener: Target | None = None
    counts: frozenset[int] = frozenset()
    """How many controls have had its name. If it is none of a line's, that must not change."""
    is_of_lines: bool = False
    """Whether each further line has the next control of that name."""

    @property
    def is_optional(self) -> bool:
        return min(self.counts) <= self.slot.nth and not (self.opener or self.is_of_lines)


@dataclass(frozen=True)
class Stage:
    arrival: Expected
    settings: tuple[Setting, ...]
    ready: Expected
    target: Target | None
    """None for the last stage."""
    answer: Answer | None
    is_opaque: bool

    @classmethod
    def of(cls, seen: Sequence[Witnessed], untyped: Collection[str]) -> "Stage":
        slots = list(dict.fromkeys(slot for each in seen for slot in each.visit.settings))
        found: dict[Slot, Setting] = {}
        for name in dict.fromkeys(slot.name for slot in slots):
            own = [slot for slot in slots if slot.name == name]
            grid = _for_lines(name, seen, untyped)
            settings = [grid] if grid else [_for_one(slot, seen, untyped) for slot in own]
            found |= {setting.slot: setting for setting in settings}
        arrival = Expected.of([(each.visit.arrival, each.row) for each in seen])
        ready = Expected.of([(each.visit.end, each.row) for each in seen], {s.name for s in slots})
        in_order = tuple(found[slot] for slot in slots if slot in found)
        stage = cls(arrival, in_order, ready, None, None, any(e.visit.is_opaque for e in seen))
        presses = [(each.visit.press, each.row) for each in seen if each.visit.press]
        if not presses:  # the last page's lists and fields are the application's own affair
            arrival = replace(
                arrival, shows=(), identifying=frozenset(), holds={}, filled=frozenset()
            )
            return stage if slots else replace(stage, arrival=arrival, ready=arrival)
        answers = [(e.visit.end, e.trace.visits[e.number + 1].arrival, e.row) for e in seen]
        return replace(stage, target=Target.of(presses, untyped), answer=Answer.of(answers))

    @property
    def rules(self) -> list[Rule]:
        return [
            *(each.rule for each in self.settings),
            *([self.target.label] if self.target else []),
        ]

    @property
    def enters_row(self) -> bool:
        return any(each.rule.columns or each.rule.is_open for each in self.settings)

    @property
    def columns(self) -> set[str]:
        """Those that it enters or checks."""
        checked = self.arrival.columns | self.ready.columns
        return checked.union(
            *(r.columns for r in self.rules), self.target.columns if self.target else ()
        )

    def wants(self, record: Record, line: int) -> Iterator[tuple[Setting, Slot, Row]]:
        """In order, and line by line."""
        of_lines = [setting for setting in self.settings if setting.is_of_lines]
        for is_of_lines, group in groupby(self.settings, lambda setting: setting.is_of_lines):
            if not is_of_lines:
                yield from ((each, each.slot, record.at(line)) for each in group)
                continue
            for number in range(len(record.lines)):
                for each in of_lines:
                    yield each, Slot(each.slot.name, each.slot.nth + number), record.at(number)
            of_lines = []


def _for_one(slot: Slot, seen: Sequence[Witnessed], untyped: Collection[str]) -> Setting:
    cases = [_case(each, slot, each.row) for each in seen]
    if slot.name.role != "cell":  # another may not have been there, but a cell was
        cases = [
            case for case, each in zip(cases, seen, strict=True) if slot in each.visit.end.slots
        ]
    counts = frozenset(each.visit.end.names[slot.name] for each in seen)
    is_in_list = slot.name.role == "checkbox" and max(counts) > 1  # where a place is no identity
    rule = Rule() if is_in_list else Rule.of(cases, untyped)
    return Setting(slot, rule, _opener(slot.name, seen), counts)


def _for_lines(name: Name, seen: Sequence[Witnessed], untyped: Collection[str]) -> Setting | None:
    """If the controls of that name are those of the lines."""
    used = [[slot.nth for slot in each.visit.settings if slot.name == name] for each in seen]
    first, counts = min(min(n) for n in used if n), [len(e.trace.record.lines) for e in seen]
    is_beyond = any(n and max(n) >= first + count for n, count in zip(used, counts, strict=True))
    if is_beyond or max(counts) < 2:
        return None
    cases = [
        _case(each, Slot(name, first + line), each.trace.record.at(line))
        for each, count in zip(seen, counts, strict=True)
        for line in range(count)
    ]
    if (rule := Rule.of(cases, untyped)).is_open:
        return None
    return Setting(Slot(name, first), rule, _opener(name, seen), frozenset({0}), is_of_lines=True)


def _case(seen: Witnessed, slot: Slot, row: Row) -> Case:
    control, is_set = seen.visit.end.slots.get(slot), slot in seen.visit.settings
    text, words = control.text if control else None, seen.trace.task_words
    if not is_set:
        return Case(row, text, is_untouched=True)
    return Case.chosen(row, text, words) if slot.name.role in _CHOSEN else Case(row, text, words)


def _opener(name: Name, seen: Sequence[Witnessed]) -> Target | None:
    presses = [
        (p, each.row) for each in seen for slot, p in each.visit.openers if slot.name == name
    ]
    return Target.of(presses) if presses else None
