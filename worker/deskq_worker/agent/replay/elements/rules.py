"""How a text follows from a row's values, as far as the rows so far can tell."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from deskq_schemas.template import SECRET
from deskq_worker.agent.replay.elements.patterns import may_be_of_today
from deskq_worker.agent.replay.texts import Reading, Row, columns_of, readings, written

_CASES_READ = 4


@dataclass(frozen=True)
class Case:
    row: Row
    text: str | None
    """None if it is not known."""
    task_words: str | None = None
    """If it was typed. What was chosen, or left as it was, may hold any number."""
    is_untouched: bool = False
    may_be_constant: bool = True

    @classmethod
    def chosen(cls, row: Row, text: str | None, task_words: str = "") -> "Case":
        is_dated = bool(text and may_be_of_today(text) and text not in task_words)
        return cls(row, text, may_be_constant=not is_dated)


@dataclass(frozen=True)
class Rule:
    readings: tuple[Reading, ...] = ()
    """Those that have fitted every row."""
    branches: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Or else, for each column that could explain it, the text that went with each value."""
    keeps_default: bool = False
    """Whether a control that held something has been left alone for an empty value."""

    @classmethod
    def of(cls, cases: Sequence[Case], untyped: Collection[str] = ()) -> "Rule":
        """A column that is typed somewhere explains no choice, since it would by chance."""
        if any(case.text is None for case in cases):
            return cls()
        read = sorted(cases, key=lambda case: (case.is_untouched, not case.text))[:_CASES_READ]
        found = dict.fromkeys(
            reading
            for case in read
            for reading in readings(case.text or "", case.row, case.task_words or case.text or "")
        )
        if fitting := tuple(each for each in found if all(_fits(each, case) for case in cases)):
            is_kept = any(case.text != _written(fitting[0], case.row) for case in cases)
            return cls(fitting, keeps_default=is_kept)
        if len({case.text for case in cases}) == 1:  # it may be today's date
            return cls()
        tables = {column: _table(column, cases) for column in sorted(untyped)}
        return cls(branches={column: table for column, table in tables.items() if table})

    @property
    def is_open(self) -> bool:
        return not (self.readings or self.branches)

    @property
    def columns(self) -> set[str]:
        return columns_of(self.readings) | set(self.branches)

    def texts_for(self, row: Row) -> set[str | None]:
        branches = (table.get(row.get(column, "")) for column, table in self.branches.items())
        return {*(_written(reading, row) for reading in self.readings), *branches}

    def text_for(self, row: Row) -> str | None:
        """None unless all that has fitted so far gives the same."""
        texts = self.texts_for(row)
        return texts.pop() if len(texts) == 1 else None


def _written(reading: Reading, row: Row) -> str | None:
    if not all(column in row for column in reading[1::2]):
        return None
    text = written(reading, row)
    own = [name for part in reading[::2] for name in SECRET.findall(part)]
    return text if SECRET.findall(text) == own else None  # two values may spell a placeholder


def _fits(reading: Reading, case: Case) -> bool:
    text = _written(reading, case.row) if case.may_be_constant or len(reading) > 1 else None
    return text == case.text or (text == "" and case.is_untouched and len(reading) > 1)


def _table(column: str, cases: Sequence[Case]) -> dict[str, str]:
    """Empty if one of its values has gone with two texts."""
    pairs = {(case.row.get(column, ""), case.text or "") for case in cases}
    return dict(pairs) if len(dict(pairs)) == len(pairs) else {}
