"""An xlsx file's cells, as text the way they were typed."""

import datetime
import re
import warnings
from decimal import Decimal
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from deskq_schemas.errors import DeskqError


class ErrorCell(str):
    """Such as #N/A."""


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    import openpyxl  # here, as it would slow the start of every command

    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows
            return {sheet.title: [list(map(_text, row)) for row in sheet.rows] for sheet in sheets}
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise DeskqError(f"it is not a readable xlsx workbook ({error}).") from None


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case str(text):
            return ErrorCell(text) if cell.data_type == "e" else text
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number):
            return _number(number, cell.number_format or "")
        case datetime.datetime() as moment:
            day = moment.date().isoformat()
            return day if moment.time() == datetime.time() else f"{day} {_time(moment.time())}"
        case datetime.time() as time:
            return _time(time)
    return str(cell.value)


def _time(time: datetime.time) -> str:
    return time.isoformat("seconds" if time.second else "minutes")


def _number(number: float, number_format: str) -> str:
    """With the zeros that its format shows, but never rounded to it."""
    digits = re.sub(r'"[^"]*"|\[[^]]*]|\\.|_.', "", number_format).split(";")[0]
    percent = "%" * ("%" in digits)
    # A spreadsheet keeps 15 digits. Beyond them lies only binary noise.
    exact = Decimal(
        f"{number * (100 if percent else 1):.15g}" if number % 1 or percent else int(number)
    )
    whole, _, fraction = f"{abs(exact):f}".partition(".")
    whole_format, _, fraction_format = digits.partition(".")
    fraction = fraction.ljust(0 if "E" in digits else fraction_format.count("0"), "0")
    whole = whole.zfill(whole_format.count("0"))
    return f"{'-' * (number < 0)}{whole}{'.' * bool(fraction)}{fraction}{percent}"
