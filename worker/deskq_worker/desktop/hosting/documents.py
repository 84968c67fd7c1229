"""Which of a job's files an office app opens, and how LibreOffice reads a table without asking."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

_SUFFIXES = {
    "spreadsheet": (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv"),
    "document": (".docx", ".doc", ".odt", ".rtf", ".txt"),
}
_SAMPLE_BYTES = 2**20
_UTF_8, _WINDOWS_1252, _UTF_16 = 76, 1, 65535  # LibreOffice's numbers for them
_NOT_A_NUMBER = re.compile(r"0\d+|\+\d+|\d{16,}")  # a postcode, a telephone, a card


def file_for(app: str, files: Iterable[Path]) -> Path | None:
    """The first of the best kind: a workbook goes before a CSV file that is only its input."""
    kinds = _SUFFIXES.get(app, ())
    fitting = (file for file in files if file.suffix.lower() in kinds)
    return min(fitting, key=lambda file: kinds.index(file.suffix.lower()), default=None)


def import_options(file: Path) -> list[str]:
    """The answers to the Text Import dialog, which would otherwise come first."""
    if file.suffix.lower() not in (".csv", ".tsv") or not file.is_file():
        return []
    with file.open("rb") as content:
        text, encoding = _decoded(content.read(_SAMPLE_BYTES))
    lines = text.splitlines() or [""]
    header = re.sub(r'"[^"]*"', "", lines[0])
    separator = "\t" if file.suffix.lower() == ".tsv" else max(",;\t", key=header.count)
    # Read as numbers, these columns would be saved with other digits.
    as_text = "/".join(f"{column}/2" for column in _code_columns(lines, separator))
    return [f"--infilter=Text - txt - csv (StarCalc):{ord(separator)},34,{encoding},1,{as_text}"]


def _decoded(sample: bytes) -> tuple[str, int]:
    if sample.startswith((b"\xff\xfe", b"\xfe\xff")):
        return sample.decode("utf-16", "replace"), _UTF_16
    if len(sample) == _SAMPLE_BYTES:  # it may end in the middle of a character
        sample = sample.rpartition(b"\n")[0]
    try:
        return sample.decode("utf-8-sig"), _UTF_8
    except UnicodeDecodeError:
        return sample.decode("cp1252", "replace"), _WINDOWS_1252


def _code_columns(lines: list[str], separator: str) -> list[int]:
    try:
        rows = list(csv.reader(lines, delimiter=separator))
    except csv.Error:
        return []
    cells = (cell for row in rows for cell in enumerate(row, 1))
    return sorted({column for column, value in cells if _NOT_A_NUMBER.fullmatch(value)})
