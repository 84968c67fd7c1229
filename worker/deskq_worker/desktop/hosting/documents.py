"""Which of a job's files an office app opens, and how LibreOffice reads a table without asking."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

from deskq_schemas.encodings import decoded
from deskq_schemas.errors import DeskqError
from deskq_worker.desktop.protocol import NotOpened

_SUFFIXES = {
    "spreadsheet": (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv"),
    "document": (".docx", ".doc", ".odt", ".rtf", ".txt"),
}
_SAMPLE_LINES = 10_000
# LibreOffice's number for each.
_ENCODINGS = {
    "utf-8": 76,
    "utf-8-sig": 76,
    "utf-16": 65535,
    "utf-16-le": 65535,
    "ascii": 11,
    "cp1250": 33,
    "cp1251": 34,
    "cp1252": 1,
    "cp874": 32,
    "mac-roman": 2,
    **{f"cp{1253 + n}": 35 + n for n in range(6)},
    **{f"iso8859-{1 + n}": 12 + n for n in range(9)},
    "iso8859-13": 77,
    "iso8859-15": 22,
    "cp437": 3,
    "cp850": 4,
    "cp852": 25,
    "cp866": 30,
    "cp932": 60,
    "gbk": 61,
    "cp949": 62,
    "cp950": 63,
    "shift_jis": 64,
    "gb2312": 65,
    "big5": 68,
    "euc_jp": 69,
    "koi8-r": 74,
    "euc_kr": 79,
    "gb18030": 85,
    "koi8-u": 88,
}
_NOT_A_NUMBER = re.compile(r"0\d+|\+\d+|\d{16,}")  # a postcode, a telephone, a card


def file_for(app: str, files: Iterable[Path]) -> Path | None:
    """The first of the best kind: a workbook goes before a CSV file that is only its input."""
    kinds = _SUFFIXES.get(app, ())
    fitting = (file for file in files if file.suffix.lower() in kinds)
    return min(fitting, key=lambda file: kinds.index(file.suffix.lower()), default=None)


def import_options(file: Path, encoding: str) -> list[str]:
    """The answers to the Text Import dialog, which would otherwise come first."""
    if file.suffix.lower() not in (".csv", ".tsv") or not file.is_file():
        return []
    try:
        lines = decoded(file.read_bytes(), encoding).splitlines()[:_SAMPLE_LINES] or [""]
    except DeskqError as error:
        raise NotOpened(f"{file.name}: {error}") from None
    if encoding not in _ENCODINGS:
        raise NotOpened(
            f"LibreOffice cannot be told to read {encoding}. Save {file.name} as UTF-8."
        )
    header = re.sub(r'"[^"]*"', "", lines[0])
    separator = "\t" if file.suffix.lower() == ".tsv" else max(",;\t", key=header.count)
    # Read as numbers, these columns would be saved with other digits.
    as_text = "/".join(f"{column}/2" for column in _code_columns(lines, separator))
    answers = f"{ord(separator)},34,{_ENCODINGS[encoding]},1,{as_text}"
    return [f"--infilter=Text - txt - csv (StarCalc):{answers}"]


def _code_columns(lines: list[str], separator: str) -> list[int]:
    try:
        rows = list(csv.reader(lines, delimiter=separator))
    except csv.Error:
        return []
    cells = (cell for row in rows for cell in enumerate(row, 1))
    return sorted({column for column, value in cells if _NOT_A_NUMBER.fullmatch(value)})
