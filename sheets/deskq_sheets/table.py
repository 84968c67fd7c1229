"""Finds the table in a CSV file or a workbook, by the columns that the template needs."""

import csv
import io
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from deskq_schemas.errors import DeskqError
from deskq_schemas.template import column_key
from deskq_sheets import results
from deskq_sheets.workbook import ErrorCell, RoundedCell, read_sheets

Cells = Sequence[str]

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # rows: a title and notes may stand above it


@dataclass(frozen=True)
class Line:
    number: int
    values: dict[str, Any]
    problem: str | None = None
    """As it follows the line's number in a sentence."""
    is_hidden: bool = False
    roundings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Header:
    number: int
    cells: Cells
    is_of_results: bool = False

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def rows_of_text(text: str, needed: Sequence[str]) -> Iterator[Line]:
    """The delimiter is the one that gives the widest header with the needed columns."""
    lines, tops = text.split("\n", _HEADER_WITHIN), tops_of(text)
    headers = {mark: header for mark in tops if (header := _find_header(tops[mark], needed))}
    if not headers:
        raise _no_header([row for top in tops.values() for row in top], needed)
    mark = max(headers, key=lambda mark: headers[mark].width)
    # Spaces after the delimiter belong to the cells, unless the header has them too.
    is_spaced = headers[mark].width > 1 and f"{mark} " in lines[headers[mark].number - 1]
    reader = csv.reader(io.StringIO(text), delimiter=mark, strict=True, skipinitialspace=is_spaced)
    try:
        yield from _rows(reader, headers[mark], needed)
    except csv.Error as error:
        raise DeskqError(f"line {reader.line_num}: {error}; check the quotes.") from None


def tops_of(text: str) -> dict[str, list[list[str]]]:
    """The rows that could be the header, by each delimiter."""
    top = "\n".join(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN])
    return {
        mark: list(csv.reader(io.StringIO(top), delimiter=mark, skipinitialspace=True))
        for mark in _DELIMITERS
    }


def likely_columns(rows: Sequence[Cells]) -> list[str]:
    """Those of the first row that is over half as full as the fullest, which a title is not."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows[:_HEADER_WITHIN]]
    most = max(map(len, filled), default=0)
    return list(results.as_input(next((row for row in filled if 2 * len(row) > most), [])))


def rows_of_workbook(
    path: Path, needed: Sequence[str], sheet: str | None, stored_values: bool
) -> Iterator[Line]:
    sheets = read_sheets(path, stored_values)
    if sheet is not None and sheet not in sheets:
        raise DeskqError(f"there is no sheet {sheet!r}, only: {', '.join(sheets)}.")
    headers = {
        name: header
        for name in ([sheet] if sheet else sheets)
        if (header := _find_header(sheets[name].rows, needed))
    }
    if not headers:
        tops = [row for each in sheets.values() for row in each.rows[:_HEADER_WITHIN]]
        raise _no_header(tops, needed)
    if len(headers) > 1:
        raise DeskqError(f"the sheets {', '.join(headers)} all fit. Choose one with --sheet.")
    ((name, header),) = headers.items()
    width = max(map(len, sheets[name].rows))  # unlike in a CSV file, a cell cannot have slipped
    padded = Header(header.number, [*header.cells, *[""] * (width - len(header.cells))])
    return _rows(sheets[name].rows, padded, needed, sheets[name].hidden)


def _find_header(rows: Iterable[Cells], needed: Sequence[str]) -> Header | None:
    wanted = set(map(column_key, needed))
    fitting = [
        Header(number, results.as_input(cells), results.are_results(cells))
        for number, cells in enumerate(islice(rows, _HEADER_WITHIN), 1)
        if wanted <= set(map(column_key, results.as_input(cells)))
    ]
    # A lone word can be a title. Otherwise the first wins, since a data row may fit by chance.
    return next((header for header in fitting if header.width > 1), fitting[0] if fitting else None)


def _no_header(rows: Sequence[Cells], needed: Sequence[str]) -> DeskqError:
    def likeness(cells: Cells) -> tuple[int, int]:
        keys = set(map(column_key, cells))
        return sum(column_key(name) in keys for name in needed), sum(map(bool, cells))

    best = max(rows, key=likeness, default=())
    missing = [name for name in needed if column_key(name) not in map(column_key, best)]
    found = ", ".join(cell.strip() for cell in best if cell.strip())[:200]
    seen = f"The header seems to be: {found}." if found else "The file is empty."
    return DeskqError(f"there is no column {', '.join(map(repr, missing))}. {seen}")


def _rows(
    rows: Iterable[Cells], header: Header, needed: Sequence[str], hidden: Container[int] = ()
) -> Iterator[Line]:
    wanted, keys = set(map(column_key, needed)), list(map(column_key, header.cells))
    titles = [cell.strip() for cell in header.cells]
    names, are_results = list(titles), header.is_of_results
    for position, (name, key) in enumerate(zip(names, keys, strict=True)):
        if key in wanted and keys.count(key) > 1:
            raise DeskqError(f"row {header.number}: there is more than one column {name!r}.")
        if not name or name in names[:position]:
            names[position] = f"{name} (column {position + 1})".strip()
    for number, cells in islice(enumerate(rows, 1), header.number, None):
        if not any(cell.strip() for cell in cells):
            continue
        if header.width > 1 and [cell.strip() for cell in cells] == titles:
            continue  # the header again, as where two exports were joined
        row, problem, roundings = {}, None, []
        if any(cell.strip() for cell in cells[len(names) :]):
            problem = (
                " has more cells than the header. Put quotes round a value that holds the delimiter"
            )
        for name, key, cell in zip_longest(names, keys, cells[: len(names)], fillvalue=""):
            if isinstance(cell, ErrorCell) and key in wanted:
                problem = f": {name!r} holds the error {cell}"
            if isinstance(cell, RoundedCell) and key in wanted:
                roundings.append(f"{name!r} is {cell.stored} and shows as {cell}")
            if key or cell:
                row[name] = results.unescaped(cell) if are_results else str(cell)
        yield Line(number, row, problem, number in hidden, roundings)
