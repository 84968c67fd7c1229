"""A route: the stages that some rows have agreed on. All of it is worked out from their traces."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from deskq_worker.agent.replay.elements.outputs import Spot, spots_of
from deskq_worker.agent.replay.elements.shapes import Shape
from deskq_worker.agent.replay.elements.stages import Setting, Stage, Witnessed
from deskq_worker.agent.replay.elements.trace import Record, Trace
from deskq_worker.agent.replay.elements.views import View
from deskq_worker.agent.replay.texts import columns_of


@dataclass(frozen=True)
class Route:
    shape: Shape
    stages: tuple[Stage, ...]
    output: Mapping[str, Spot]
    known_lines: frozenset[str] | None
    """How many it has met, with all but the first of them. None if it serves for any."""
    unused: Mapping[str, frozenset[str]] = field(compare=False)
    """The values of each column that it neither types nor checks."""
    traces: tuple[Trace, ...] = field(compare=False)

    @classmethod
    def of(cls, shape: Shape, traces: Sequence[Trace]) -> "Route":
        seen: list[list[Witnessed]] = [[] for _ in shape.stops]
        for each in traces:
            for stage, witnessed in _witnessed(shape, each):
                seen[stage].append(witnessed)
        rows = [t.record.at(n) for t in traces for n in range(max(len(t.record.lines), 1))]
        columns = {column for row in rows for column in row}

        def stages(untyped: Collection[str]) -> tuple[Stage, ...]:
            return tuple(Stage.of(each, untyped) for each in seen)

        found = stages(())
        untyped = columns - columns_of([r for s in found for u in s.rules for r in u.readings])
        if untyped and any(rule.is_open for stage in found for rule in stage.rules):
            found = stages(untyped)
        if traces[0].by_person:
            found = _as_taught(found)
        unused = untyped.difference(*(stage.columns for stage in found))
        is_lined = shape.loop or any(s.is_of_lines for stage in found for s in stage.settings)
        last = [t for t in traces if len(t.visits) > 1]
        endings = [(t.visits[-2].end, t.visits[-1].arrival, t.record.head) for t in last]
        return cls(
            shape,
            found,
            spots_of([each.output for each in last], endings) if last else {},
            None if is_lined else frozenset(_later_lines(each.record) for each in traces),
            {column: frozenset(row.get(column, "") for row in rows) for column in unused},
            tuple(traces),
        )

    @property
    def open_questions(self) -> int:
        return sum(rule.is_open for stage in self.stages for rule in stage.rules)

    def takes(self, record: Record) -> bool:
        """Not the first row to differ in a column, which may change any stage."""
        is_counted = self.known_lines is None or _later_lines(record) in self.known_lines
        return is_counted and all(len(self.unused[c]) > 1 for c in self.unexplained(record))

    def unexplained(self, record: Record) -> set[str]:
        """Its columns with a value whose effect is not known."""
        rows = [record.at(line) for line in range(max(len(record.lines), 1))]
        return {
            c for c, known in self.unused.items() if any(r.get(c, "") not in known for r in rows)
        }

    def has_sent(self, stage: int) -> bool:
        """Whether its press may store something."""
        return self.stages[stage].enters_row or stage == len(self.stages) - 2

    def has_stored_before(self, stage: int) -> bool:
        return any(map(self.has_sent, range(stage)))

    @property
    def is_telling(self) -> bool:
        """Whether its last page shows that a row was taken."""
        answer = self.stages[-2].answer if len(self.stages) > 1 else None
        return bool(answer and (answer.news or answer.has_moved) and not self.stages[-1].settings)

    def is_ended_by(self, before: View, after: View, record: Record) -> bool:
        answer, row = (
            self.stages[-2].answer,
            record.at(self.shape.unrolled(len(record.lines))[-2][1]),
        )
        objection = self.stages[-1].arrival.objection_to_place(after, row)
        return bool(
            answer and not (objection or answer.objection(before, after, row, has_sent=True))
        )

    def would_pass(self, trace: Trace) -> bool:
        """Whether a row has met this route's pages, whatever their defaults were."""
        return self.shape.fits(trace) and not any(self._objections(trace))

    def _objections(self, trace: Trace) -> Iterator[str | None]:
        for number, seen in _witnessed(self.shape, trace):
            stage, visit = self.stages[number], seen.visit
            yield stage.arrival.objection(visit.arrival, seen.row, minds_defaults=False)
            yield stage.ready.objection(visit.end, seen.row, minds_defaults=False)
            needed = (s for s in stage.settings if not s.is_optional and s.slot.name.role != "cell")
            yield next((s.slot.name.label for s in needed if s.slot not in visit.end.slots), None)
            if stage.answer:
                after = trace.visits[seen.number + 1].arrival
                yield stage.answer.objection(visit.end, after, seen.row, self.has_sent(number))


def _as_taught(stages: tuple[Stage, ...]) -> tuple[Stage, ...]:
    """Two rows often share a value. If it was put into one control, and nothing else could stand
    for its column, then that is where the column goes. The teacher is shown that in words."""
    uses = Counter(column for stage in stages for rule in stage.rules for column in rule.columns)

    def bound(setting: Setting) -> Setting:
        rule, (column, *rivals) = setting.rule, setting.rule.columns or {""}
        is_clear = ("", column, "") in rule.readings and uses[column] == 1 and not rivals
        return (
            replace(setting, rule=replace(rule, readings=(("", column, ""),)))
            if is_clear
            else setting
        )

    return tuple(replace(stage, settings=tuple(map(bound, stage.settings))) for stage in stages)


def _later_lines(record: Record) -> str:
    return f"{len(record.lines)} {record.lines[1:]}"


def _witnessed(shape: Shape, trace: Trace) -> Iterator[tuple[int, Witnessed]]:
    for number, (stage, line) in enumerate(shape.unrolled(len(trace.record.lines))):
        yield stage, Witnessed(trace, number, line)
