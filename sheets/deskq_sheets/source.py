"""A user's file, read a line at a time whatever its format."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from deskq_schemas import limits
from deskq_schemas.encodings import UTF_8, codec_of, decoded
from deskq_schemas.errors import DeskqError
from deskq_schemas.template import cell, column_key, line_within, lines_in
from deskq_sheets.json_files import lines_of_json
from deskq_sheets.line import Line, unpadded
from deskq_sheets.table import Digits, likely_columns, rows_of_text, rows_of_workbook, tops_of
from deskq_sheets.workbooks.opening import SUFFIXES, sheets_of
from deskq_sheets.workbooks.sheet import TOP_ROWS

_JSON = (".jsonl", ".ndjson", ".json")


@dataclass(frozen=True)
class Source:
    path: Path
    encoding: str = UTF_8
    sheet: str | None = None

    @property
    def is_workbook(self) -> bool:
        return self.path.suffix.lower() in SUFFIXES

    @property
    def is_json(self) -> bool:
        return self.path.suffix.lower() in _JSON

    @property
    def is_table(self) -> bool:
        return self.is_workbook or self.path.suffix.lower() in (".csv", ".tsv")

    def lines(self, needed: Sequence[str] | None, digits: Digits) -> Iterator[Line]:
        """With no columns `needed`, they are whole jobs."""
        with self._named():
            for count, line in enumerate(self._lines(needed, digits)):
                if count == limits.FILE_ROWS:
                    raise DeskqError(f"it has more than {limits.FILE_ROWS:,} rows.")
                yield line

    def _lines(self, needed: Sequence[str] | None, digits: Digits) -> Iterator[Line]:
        if self.is_workbook:
            with sheets_of(self.path) as sheets:
                yield from rows_of_workbook(sheets, needed or (), self.sheet, digits)
        elif self.is_json:
            yield from lines_of_json(self._text(), are_rows=needed is not None)
        elif needed is None:
            tasks = enumerate((unpadded(line.strip()) for line in self._text()), 1)
            yield from (Line(number, {"task": task}) for number, task in tasks if task)
        else:
            yield from rows_of_text(self._text(), needed)

    def columns(self) -> dict[str, list[str]]:
        """For whoever has yet to write a template. By sheet; a file without sheets has one, ""."""
        with self._named():
            if self.is_workbook:
                with sheets_of(self.path) as sheets:
                    return {name: likely_columns(each.top) for name, each in sheets.items()}
            if self.is_json:
                row = next(lines_of_json(self._text(), are_rows=True), Line(0, {})).values
                return {"": [*row, *(name for line in lines_in(row)[:1] for name in line)]}
            ways = zip(*tops_of(list(islice(self._text(), TOP_ROWS))).values(), strict=False)
            return {"": likely_columns(max(each, key=lambda row: len(row.cells)) for each in ways)}

    def records(self, columns: Sequence[str]) -> tuple[list[int], list[dict[str, str]]]:
        """These columns of an application's export, after each one's number. None is left out."""
        numbers, records = [], []
        for line in self.lines(columns, "stored"):
            if line.problem:
                raise DeskqError(f"{self.path}: row {line.number}{line.problem}.")
            lines, keys = lines_in(line.values), set(map(column_key, line.values))
            is_by_line = lines and not keys.issuperset(map(column_key, columns))
            for row in (
                [line_within(line.values, each) for each in lines] if is_by_line else [line.values]
            ):
                try:
                    records.append({name: cell(row, name, columns) for name in columns})
                except ValueError as error:
                    raise DeskqError(f"{self.path}: row {line.number}: {error}.") from None
                numbers.append(line.number)
        for name in columns if records else ():
            if not any(record[name] for record in records):
                raise DeskqError(f"{self.path}: no row has a value for {name!r}.")
        return numbers, records

    def _text(self) -> Iterator[str]:
        try:
            with self.path.open(encoding=codec_of(self.encoding)) as file:
                yield file.readline().removeprefix("\ufeff")
                yield from file
        except UnicodeError:
            decoded(self.path.read_bytes(), self.encoding)  # which names the line
            raise DeskqError(f"it is not {self.encoding}.") from None
        except ValueError as error:
            raise DeskqError(f"{error}.") from None

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            if self.path.suffix.lower() in (".numbers", ".xlsb"):
                raise DeskqError("save it as xlsx or CSV first.")
            yield
        except (DeskqError, csv.Error) as error:
            raise DeskqError(f"{self.path}: {error}") from None
