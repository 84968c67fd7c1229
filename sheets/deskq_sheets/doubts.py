"""Rows that can be submitted, but that a person may not have meant to be."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum

from deskq_schemas.template import column_key
from deskq_sheets.table import Line

_TOTAL = re.compile(
    r"\s*((grand|sub)[ -]?)?"
    r"(totals?|sum|summe|gesamt(summe)?|total[ei]|totaal|suma|合計|合计)\b.{0,30}",
    re.IGNORECASE,
)
_MOST_NAMED = 20


class Doubt(StrEnum):
    HIDDEN = "hidden"
    TOTALS = "totals"
    DUPLICATES = "duplicates"


_WORDS = {
    Doubt.HIDDEN: "Hidden or filtered out",
    Doubt.TOTALS: "What looks like a total",
    Doubt.DUPLICATES: "The same as an earlier row",
}


class Doubts:
    def __init__(self, needed: Sequence[str], last_number: int) -> None:
        self._keys, self._last_number = set(map(column_key, needed)), last_number
        self._first_with: dict[str, int] = {}
        self._named: defaultdict[Doubt, list[str]] = defaultdict(list)

    def about(self, line: Line, skipped: Sequence[Doubt]) -> set[Doubt]:
        """A row that is left out makes no later one a duplicate."""
        found = {}
        if line.is_hidden:
            found[Doubt.HIDDEN] = ""
        texts = [value for value in line.values.values() if isinstance(value, str)]
        may_be_total = line.number == self._last_number or not all(map(str.strip, texts))
        if may_be_total and any(map(_TOTAL.fullmatch, texts)):
            found[Doubt.TOTALS] = ""
        if found.keys().isdisjoint(skipped):
            first = self._first_with.setdefault(self._used_values(line), line.number)
            found |= {Doubt.DUPLICATES: f" (as {first})"} if first != line.number else {}
        for doubt, detail in found.items():
            self._named[doubt].append(f"{line.number}{detail}")
        return set(found)

    def _used_values(self, line: Line) -> str:
        used = [value for name, value in line.values.items() if column_key(name) in self._keys]
        return repr(used or line.values)

    def warnings(self, noun: str, skipped: Sequence[Doubt]) -> Iterator[str]:
        for doubt, numbers in self._named.items():
            fate = "Left out." if doubt in skipped else f"`--skip {doubt}` leaves such rows out."
            yield f"{_WORDS[doubt]}: {listed([f'{noun} {each}' for each in numbers])}. {fate}"


def listed(items: Sequence[str], between: str = ", ") -> str:
    more = [f"and {len(items) - _MOST_NAMED:,} more"] if len(items) > _MOST_NAMED else []
    return between.join([*items[:_MOST_NAMED], *more])
