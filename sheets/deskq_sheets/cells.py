"""A workbook's cell, as the text that its sheet shows."""

import re
from datetime import datetime

from deskq_sheets import date_formats, number_formats

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


class BadCell(str):
    """It has no value that could be typed."""

    problem: str

    @classmethod
    def of(cls, text: str, problem: str) -> "BadCell":
        cell = cls(text)
        cell.problem = problem
        return cell


class RoundedCell(str):
    """Its format hides digits."""

    stored: str


UNSAVED = BadCell.of("", "is a formula with no saved value. Open the workbook, and save it again")


def error_cell(error: str) -> BadCell:
    return BadCell.of(error, f"holds the error {error}")


def text_cell(text: str) -> str:
    """Its line breaks become those of any other file."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def unescaped(text: str) -> str:
    """Of what XML cannot hold. A character past the first 65,536 comes as two halves."""
    if "_x" not in text:
        return text
    halves = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def number_cell(number: float, number_format: str, epoch: datetime) -> str:
    if date_formats.is_date(number_format):
        try:
            shown, stored = date_formats.shown_and_stored(number, number_format, epoch)
        except (ValueError, OverflowError):
            return BadCell.of(f"{number:.15g}", f"is formatted as a date, but is {number:.15g}")
    else:
        shown = number_formats.shown_number(number, number_format)
        is_whole = number % 1 == 0
        stored = shown if is_whole else number_formats.shown_number(number, number_format, False)
    if shown == stored:
        return shown
    rounded = RoundedCell(shown)
    rounded.stored = stored
    return rounded
