"""A recipe: the stages that every row goes through, and what each row did at them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from deskq_worker.agent.replay.pixels.stills import Still
from deskq_worker.agent.replay.pixels.ways import Way
from deskq_worker.agent.replay.reporting import ROWS_TO_LEARN, Spending
from deskq_worker.agent.replay.texts import Reading, Row, columns_of, written
from deskq_worker.desktop.seeing.changes import Box

NOTHING = -1


@dataclass(eq=False)
class Stage:
    ways: list[Way]
    taken: list[int]
    """For each of the recipe's rows, which of the ways it took, or `NOTHING`."""
    readings: list[Reading] = field(default_factory=list)
    """Of the first way's text: those that have fitted every row."""
    varies: list[Box] = field(default_factory=list)
    """Where the screen after it differs by row."""

    @property
    def first(self) -> Way:
        return self.ways[0]

    @property
    def is_disputed(self) -> bool:
        return len(set(self.taken)) > 1

    @property
    def is_optional(self) -> bool:
        return NOTHING in self.taken

    @property
    def opens_list(self) -> bool:
        return self.first.core.opens_list and (bool(columns_of(self.readings)) or not self.readings)


@dataclass(frozen=True)
class Plan:
    """What a row is to do at a stage."""

    way: Way | None
    """None if it has nothing to do there."""
    text: str | None = None


@dataclass(eq=False)
class Recipe:
    rows: list[dict[str, str]]
    stages: list[Stage]
    start: Still
    varies: list[Box] = field(default_factory=list)
    """On the first screen."""
    strikes: int = 0
    """For the rows in a row that have not gone by it."""
    problem: str | None = None
    """How the last of those differed."""
    spendings: Sequence[Spending] = ()

    @property
    def is_ready(self) -> bool:
        return len(self.rows) >= ROWS_TO_LEARN

    def covers(self, row: Row) -> bool:
        """Not if the row is the first to differ in some column, which may change any stage."""
        seen = ({known[column] for known in self.rows} for column in row)
        return all(len(each) > 1 or row[c] in each for c, each in zip(row, seen, strict=True))

    def plan(self, number: int, row: Row) -> Plan | None:
        """None where the model must decide."""
        stage = self.stages[number]
        if self.is_always_the_models(number):
            return None
        taken: set[int | None] = {0}
        if stage.is_disputed:
            taken = {self._taken_with(stage, column, row) for column in self.branches[number]}
        if len(taken) != 1 or (choice := taken.pop()) is None:
            return None
        way = None if choice == NOTHING else stage.ways[choice]
        if not (way and way.core.echo):
            return Plan(way)
        texts = {written(reading, row) for reading in stage.readings}
        is_clear = len(texts) == 1 and all(text and text.isprintable() for text in texts)
        return Plan(way, texts.pop()) if is_clear else None

    def is_always_the_models(self, number: int) -> bool:
        stage = self.stages[number]
        if any(move.action is None for way in stage.ways for move in way.moves):
            return True
        return self.is_pick(number) or bool(stage.first.core.echo and not stage.readings)

    def is_pick(self, number: int) -> bool:
        """Whether it chooses among what a search has found."""
        return number > 0 and self.stages[number - 1].opens_list

    def _taken_with(self, stage: Stage, column: str, row: Row) -> int | None:
        pairs = zip(self.rows, stage.taken, strict=True)
        return next((taken for known, taken in pairs if known[column] == row[column]), None)

    @cached_property
    def untyped_columns(self) -> set[str]:
        typed = [each for stage in self.stages if not stage.is_disputed for each in stage.readings]
        return self.rows[0].keys() - columns_of(typed)

    @cached_property
    def branches(self) -> dict[int, set[str]]:
        """For each stage on which the rows disagree, the columns that explain it."""
        disputed = {
            number: stage
            for number, stage in enumerate(self.stages)
            if stage.is_disputed and not self.is_always_the_models(number)
        }
        named = {number: self._named_by(stage) for number, stage in disputed.items()}
        free = self.untyped_columns.difference(*named.values())
        fits = {
            (number, column): self._fit(stage, column)
            for number, stage in disputed.items()
            for column in (() if named[number] else free)
        }
        # With few rows, a column fits some stage by chance. So it explains only its best one.
        for (number, column), fit in fits.items():
            rivals = [fits[each] for each in fits if (each[0] == number) != (each[1] == column)]
            is_contested = any(fits[n, c] >= fit for n, c in fits if c == column and n != number)
            if fit and fit >= max(rivals, default=0) and not is_contested:
                named[number].add(column)
        return named

    def _named_by(self, stage: Stage) -> set[str]:
        """The columns whose values were typed to make the choice."""
        typed = [
            (row, stage.ways[taken].core.text)
            for row, taken in zip(self.rows, stage.taken, strict=True)
            if taken != NOTHING and stage.ways[taken].core.text and not stage.readings
        ]
        named = {c for c in self.untyped_columns if all(row[c] == text for row, text in typed)}
        return named if typed else set()

    def _fit(self, stage: Stage, column: str) -> int:
        """2 if each value has a way of its own, 1 if some share one, and 0 if one has two."""
        pairs = {(row[column], taken) for row, taken in zip(self.rows, stage.taken, strict=True)}
        if len({value for value, _ in pairs}) < len(pairs):
            return 0
        return 2 if len(set(stage.taken)) == len(pairs) else 1

    def uses_row(self, number: int) -> bool:
        stage = self.stages[number]
        is_the_models = self.is_always_the_models(number)
        return stage.is_disputed or is_the_models or bool(columns_of(stage.readings))

    def page_of(self, number: int) -> range:
        """The stages on one page with it, up to the one that leaves that page."""
        exits = [n for n, stage in enumerate(self.stages) if stage.first.core.leaves_page]
        first = max((n + 1 for n in exits if n < number), default=0)
        return range(first, min((n + 1 for n in exits if n >= number), default=len(self.stages)))

    def varies_after(self, number: int) -> list[Box]:
        """On the screen after a stage, or at the start for -1."""
        first = self.page_of(number + 1).start
        stages = self.stages[max(first - 1, 0) : number + 1]
        return [*(() if first else self.varies), *(box for each in stages for box in each.varies)]
