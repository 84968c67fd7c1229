"""Finds the table in a CSV file or a workbook, by the columns that the template needs."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal

from deskq_schemas.errors import DeskqError
from deskq_schemas.template import column_key
from deskq_sheets import past_results
from deskq_sheets.cells import BadCell, RoundedCell
from deskq_sheets.line import Line, unpadded
from deskq_sheets.workbooks.sheet import TOP_ROWS, Row, Sheet

Cells = Sequence[str]
Digits = Literal["shown", "stored", "asked"]
"""What a cell gives whose format hides some. If `asked`, a needed one is pointed out."""

_DELIMITERS = ",;\t|"
_FILLERS = " \0\x1a"  # the last is how old programs end a file
_SLIPPED = " has more cells than the header. Put quotes round a value that holds the delimiter"


@dataclass(frozen=True)
class Header:
    number: int
    cells: Cells

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def rows_of_text(lines: Iterator[str], needed: Sequence[str]) -> Iterator[Line]:
    """The delimiter is the one that gives the widest header with the needed columns."""
    top = list(islice(lines, TOP_ROWS))
    tops = tops_of(top)
    headers = {mark: header for mark in tops if (header := _find_header(tops[mark], needed))}
    if not headers:
        raise _no_header([row for each in tops.values() for row in each], needed)
    mark = max(headers, key=lambda mark: headers[mark].width)
    # Spaces after the delimiter belong to the cells, unless the header has them too.
    is_spaced = headers[mark].width > 1 and f"{mark} " in top[headers[mark].number - 1]
    reader = csv.reader(chain(top, lines), delimiter=mark, strict=True, skipinitialspace=is_spaced)
    try:
        rows = (Row(number, cells) for number, cells in enumerate(reader, 1))
        yield from _Table(headers[mark], needed, can_slip=True).lines(rows)
    except csv.Error as error:
        raise DeskqError(f"line {reader.line_num}: {error}; check the quotes.") from None


def tops_of(top: Sequence[str]) -> dict[str, list[Row]]:
    """The rows that could be the header, by each delimiter."""
    readers = {mark: csv.reader(top, delimiter=mark, skipinitialspace=True) for mark in _DELIMITERS}
    return {mark: [Row(*each) for each in enumerate(readers[mark], 1)] for mark in readers}


def likely_columns(rows: Iterable[Row]) -> list[str]:
    """Those of the first row that is over half as full as the fullest, which a title is not."""
    filled = [list(filter(None, _titles(row.cells))) for row in rows]
    most = max(map(len, filled), default=0)
    return list(past_results.as_input(next((row for row in filled if 2 * len(row) > most), [])))


def rows_of_workbook(
    sheets: Mapping[str, Sheet], needed: Sequence[str], sheet: str | None, digits: Digits
) -> Iterator[Line]:
    if sheet is not None and sheet not in sheets:
        raise DeskqError(f"there is no sheet {sheet!r}, only: {', '.join(sheets)}.")
    headers = {
        name: header
        for name in ([sheet] if sheet else sheets)
        if (header := _find_header(sheets[name].top, needed))
    }
    if not headers:
        raise _no_header([row for each in sheets.values() for row in each.top], needed)
    if len(headers) > 1:
        raise DeskqError(f"the sheets {', '.join(headers)} all fit. Choose one with --sheet.")
    ((name, header),) = headers.items()
    return _Table(header, needed, digits=digits).lines(sheets[name].rows())


def _titles(cells: Cells) -> list[str]:
    titles = [unpadded(cell).strip() for cell in cells]
    while titles and not titles[-1]:
        titles.pop()
    return titles


def _find_header(rows: Iterable[Row], needed: Sequence[str]) -> Header | None:
    wanted = set(map(column_key, needed))
    fitting = [
        Header(row.number, [unpadded(cell).strip() for cell in row.cells])
        for row in rows
        if wanted <= set(map(column_key, past_results.as_input(_titles(row.cells))))
    ]
    # A lone word can be a title. Otherwise the first wins, since a data row may fit by chance.
    return next((header for header in fitting if header.width > 1), fitting[0] if fitting else None)


def _no_header(rows: Sequence[Row], needed: Sequence[str]) -> DeskqError:
    def likeness(cells: Cells) -> tuple[int, int]:
        keys = set(map(column_key, cells))
        return sum(column_key(name) in keys for name in needed), sum(map(bool, cells))

    best = max((row.cells for row in rows), key=likeness, default=[])
    missing = [name for name in needed if column_key(name) not in map(column_key, best)]
    found = ", ".join(filter(None, _titles(best)))[:200]
    seen = f"The header seems to be: {found}." if found else "The file is empty."
    return DeskqError(f"there is no column {', '.join(map(repr, missing))}. {seen}")


class _Table:
    def __init__(
        self,
        header: Header,
        needed: Sequence[str],
        digits: Digits = "asked",
        can_slip: bool = False,
    ) -> None:
        """Only in a text file can a cell slip into the next column."""
        self._header, self._digits, self._can_slip = header, digits, can_slip
        self._titles, self._are_results = (
            _titles(header.cells),
            past_results.are_results(header.cells),
        )
        titles = past_results.as_input(header.cells)
        keys, wanted = list(map(column_key, titles)), set(map(column_key, needed))
        self._wanted = [position for position, key in enumerate(keys) if key in wanted]
        self._names: dict[str, int] = {}
        self._unnamed = [position for position, title in enumerate(titles) if not title]
        for position, title in enumerate(titles):
            if keys[position] in wanted and keys.count(keys[position]) > 1:
                raise DeskqError(f"row {header.number}: there is more than one column {title!r}.")
            if title:
                name = f"{title} (column {position + 1})" if title in self._names else title
                self._names[name] = position
        self._name_at = {position: name for name, position in self._names.items()}

    def lines(self, rows: Iterable[Row]) -> Iterator[Line]:
        for row in rows:
            cells, whole = row.cells, "".join(row.cells)
            if "\0" in whole:
                cells[:] = map(unpadded, cells)
            is_blank = not (whole.strip(_FILLERS).strip() or self._problem(cells, row.number))
            if row.number > self._header.number and not (is_blank or self._is_header(cells)):
                yield self._line(row)

    def _is_header(self, cells: Cells) -> bool:
        """Again, as where two exports were joined."""
        begins_alike = cells[0].strip().removeprefix("\ufeff") == self._titles[0]
        return begins_alike and self._header.width > 1 and _titles(cells)[1:] == self._titles[1:]

    def _problem(self, cells: Cells, number: int) -> str | None:
        if self._can_slip and "".join(cells[len(self._header.cells) :]).strip():
            return _SLIPPED
        for position in self._wanted:
            if position < len(cells) and isinstance(cell := cells[position], BadCell):
                address = f"{_letters(position)}{number}"
                return f": {self._name_at[position]!r}, in {address}, {cell.problem}"
        return None

    def _line(self, row: Row) -> Line:
        cells, width, roundings = row.cells, len(self._header.cells), []
        cells += [""] * (width - len(cells))
        problem = self._problem(cells, row.number)
        for position, cell in enumerate(cells) if self._digits != "shown" else ():
            if isinstance(cell, RoundedCell):
                if self._digits == "asked" and position in self._wanted:
                    place, name = f"row {row.number}", self._name_at[position]
                    roundings.append(f"{place}: {name!r} is {cell.stored} and shows as {cell}")
                else:  # a later stage may need it
                    cells[position] = cell.stored
        if self._are_results:
            cells = list(map(past_results.unescaped, cells))
        values = {name: cells[position] for name, position in self._names.items()}
        unnamed = chain(self._unnamed, range(width, len(cells)))
        values |= {f"(column {n + 1})": cells[n] for n in unnamed if cells[n]}
        line = Line(row.number, values, problem, row.is_hidden, tuple(roundings))
        if self._are_results:
            return past_results.with_outcome(
                line, dict(zip(self._header.cells, cells, strict=False))
            )
        return line


def _letters(position: int) -> str:
    return (_letters(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)
