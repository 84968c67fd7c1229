"""What the readers of all formats give."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

TOP_ROWS = 50  # within which the header is: a title and notes may stand above it


class Row(NamedTuple):
    number: int
    cells: list[str]
    is_hidden: bool = False


@dataclass(frozen=True)
class Sheet:
    top: list[Row]
    rows: Callable[[], Iterator[Row]]


Merges = Mapping[int, Mapping[int, int]]
"""By the row and then the column, from 0, at which a merged cell starts: its last row."""


def unmerged(rows: Iterable[Row], merges: Merges) -> Iterator[Row]:
    """A merged cell's value stands in each row that it reaches, unless that has none of its own."""
    reaching: dict[int, tuple[int, str]] = {}
    for row in rows:
        cells, reaching = (
            row.cells,
            {c: each for c, each in reaching.items() if each[0] >= row.number},
        )
        if any(text for column, text in enumerate(cells) if column not in reaching):
            for column, (_, text) in reaching.items():
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
        elif reaching:
            cells.clear()
        for column, last in merges.get(row.number, {}).items():
            if column < len(cells):
                reaching[column] = last, cells[column]
        yield row
