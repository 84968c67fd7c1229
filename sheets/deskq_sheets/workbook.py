"""An xlsx file's cells, as the text that the sheet shows."""

import datetime
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from deskq_schemas.errors import DeskqError
from deskq_sheets import number_formats

_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row\s(?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')
_MOST_COLUMNS = 1_000
_MOST_BYTES = 256 * 2**20


class ErrorCell(str):
    """Such as #N/A."""


class RoundedCell(str):
    stored: str


@dataclass(frozen=True)
class Sheet:
    rows: list[list[str]]
    hidden: set[int]
    """By hand or by a filter."""


def read_sheets(path: Path, stored_values: bool) -> dict[str, Sheet]:
    import openpyxl  # here, as it would slow the start of every command

    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            if sum(part.file_size for part in ZipFile(file).infolist()) > _MOST_BYTES:
                raise DeskqError(f"it holds more than {_MOST_BYTES // 2**20} MiB once unpacked.")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _read(sheet, stored_values) for sheet in sheets}
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise DeskqError(f"it is not a readable xlsx workbook ({error}).") from None


def _read(sheet: Any, stored_values: bool) -> Sheet:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows
    rows = []
    for cells in sheet.rows:
        rows.append(texts := [_text(cell, stored_values) for cell in cells[:_MOST_COLUMNS]])
        while texts and not texts[-1]:  # a formatted cell far to the right holds nothing
            texts.pop()
    with sheet._get_source() as source:  # a sheet that is only read does not tell otherwise
        return Sheet(rows, set(map(int, _HIDDEN_ROW.findall(source.read()))))


def _text(cell: Any, stored_values: bool) -> str:
    match cell.value:
        case None:
            return ""
        case str(text):
            return ErrorCell(text) if cell.data_type == "e" else text
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number):
            stored = number_formats.shown_number(number, cell.number_format or "", rounds=False)
            shown = number_formats.shown_number(number, cell.number_format or "")
        case datetime.datetime() as moment:
            stored = number_formats.stored_moment(moment)
            shown = number_formats.shown_moment(moment, cell.number_format or "")
        case datetime.time() as time:
            return number_formats.time_of_day(time)
        case other:
            return str(other)
    if stored_values or shown == stored:
        return stored
    rounded = RoundedCell(shown)
    rounded.stored = stored
    return rounded
