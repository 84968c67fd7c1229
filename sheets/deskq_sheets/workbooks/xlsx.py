"""Excel's format since 2007."""

import posixpath
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache, partial
from itertools import takewhile
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser, fromstring
from zipfile import ZipFile

from deskq_schemas import limits
from deskq_schemas.errors import DeskqError
from deskq_sheets import cells
from deskq_sheets.date_formats import AS_STORED, EPOCH_1900, EPOCH_1904
from deskq_sheets.workbooks.sheet import TOP_ROWS, Merges, Row, Sheet, unmerged

_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)["']""")
_CHUNK_BYTES = 64 * limits.KIB
_PART_BYTES = 32 * limits.MIB  # of all that is held whole: a row, a text, the styles
_TRUE = "1", "true"
# Dates and times whose spelling depends on the language: East Asian ones, and Thai ones.
LOCAL_DATES = {
    **dict.fromkeys((*range(27, 32), 36, 50, 51, 54, 57, 58, *range(71, 75), 81), "yyyy-mm-dd"),
    **dict.fromkeys((32, 33, 34, 35, 52, 53, 55, 56, 75, 76, 77, 78, 80), AS_STORED),
    79: "[h]:mm:ss",
}


class Workbook:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        main = self._parts_of("")["officeDocument"]
        self._book, self._parts = self._whole(main), self._parts_of(main)
        is_1904 = self._flag("workbookPr", "date1904")
        self._epoch = EPOCH_1904 if is_1904 else EPOCH_1900
        # A program that cannot calculate writes 0 for each formula, and asks for this.
        self._is_uncalculated = self._flag("calcPr", "fullCalcOnLoad")
        self._formats = self._read_formats()
        self._texts, self._ends = bytearray(), array("I", [0])  # a list would take five times more
        self._read_texts()

    def sheets(self) -> dict[str, Sheet]:
        found = {}
        for sheet in self._book.iterfind("{*}sheets/{*}sheet"):
            part = self._parts[next(sheet.attrib[a] for a in sheet.attrib if a.endswith("}id"))]
            if sheet.get("state", "visible") == "visible":
                rows = partial(self._rows, part, self._merges(part))
                top = takewhile(lambda row: row.number <= TOP_ROWS, rows())
                found[sheet.attrib["name"]] = Sheet(list(top), rows)
        return found

    def _whole(self, part: str) -> Element:
        if self._archive.getinfo(part).file_size > _PART_BYTES:
            raise ValueError(f"{part} is too large")
        return fromstring(self._archive.read(part))

    def _parts_of(self, part: str) -> dict[str, str]:
        """Those that it names, by their ids and by their kinds."""
        folder, name = posixpath.split(part)
        parts = {}
        for link in self._whole(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
            parts[link.attrib["Id"]] = parts[link.attrib["Type"].rpartition("/")[2]] = target
        return parts

    def _flag(self, tag: str, name: str) -> bool:
        return any(each.get(name) in _TRUE for each in self._book.iterfind(f"{{*}}{tag}"))

    def _read_formats(self) -> dict[str | None, str]:
        """By a cell's style."""
        from openpyxl.styles.numbers import BUILTIN_FORMATS  # here, as it is slow to load

        styles = self._whole(self._parts["styles"]) if "styles" in self._parts else Element("")
        own = styles.iterfind("{*}numFmts/{*}numFmt")
        codes = BUILTIN_FORMATS | LOCAL_DATES
        codes |= {int(each.attrib["numFmtId"]): each.get("formatCode", "") for each in own}
        ids = (int(each.get("numFmtId", 0)) for each in styles.iterfind("{*}cellXfs/{*}xf"))
        formats: dict[str | None, str] = {str(n): codes.get(each, "") for n, each in enumerate(ids)}
        return formats | {None: formats.get("0", "")}

    def _read_texts(self) -> None:
        if "sharedStrings" in self._parts:
            with self._archive.open(self._parts["sharedStrings"]) as source:
                for item in _children(source, "{*}sst"):
                    self._texts += _text_in(item).encode()
                    self._ends.append(len(self._texts))

    def _merges(self, part: str) -> Merges:
        """They are listed after the last row."""
        merges, tail = defaultdict[int, dict[int, int]](dict), b""
        with self._archive.open(part) as source:
            while chunk := source.read(limits.MIB):
                for letters, first, last in _MERGE.findall(tail + chunk):
                    merges[int(first)][_column(letters.decode())] = int(last)
                tail = chunk[-100:]
        return merges

    def _rows(self, part: str, merges: Merges) -> Iterator[Row]:
        with self._archive.open(part) as source:
            yield from unmerged(self._rows_in(source), merges)

    def _rows_in(self, source: IO[bytes]) -> Iterator[Row]:
        number = 0
        for row in _children(source, "*/{*}sheetData"):
            number, space = int(row.get("r", number + 1)), row.tag.removesuffix("row")
            texts: list[str] = []
            column = -1
            for cell in row:
                place = cell.get("r")
                column = _column(place.rstrip("0123456789")) if place else column + 1
                if len(cell) and column < limits.ROW_COLUMNS:
                    if column != len(texts):
                        texts += [""] * (column - len(texts))
                    texts[column : column + 1] = [self._text(cell, space)]
            yield Row(number, texts, row.get("hidden") in _TRUE)

    def _text(self, cell: Element, space: str) -> str:
        kind, value = cell.get("t", "n"), cell.findtext(f"{space}v")
        if kind == "inlineStr":
            return "".join(map(_text_in, cell.findall(f"{space}is")))
        is_placeholder = not value or (value == "0" and self._is_uncalculated)
        is_empty_text = kind == "str" and value == ""
        if is_placeholder and not is_empty_text and cell.find(f"{space}f") is not None:
            return cells.UNSAVED
        if not value:
            return ""
        if kind == "s":
            if not 0 <= (index := int(value)) < len(self._ends) - 1:
                raise ValueError("a cell names a text that is not there")
            return self._texts[self._ends[index] : self._ends[index + 1]].decode()
        if kind == "str":
            return cells.text_cell(cells.unescaped(value))
        if kind == "e":
            return cells.error_cell(value)
        if kind == "b":
            return "TRUE" if value in _TRUE else "FALSE"
        number_format = self._formats.get(cell.get("s"), "")
        if kind == "d":
            days = (datetime.fromisoformat(value).replace(tzinfo=None) - EPOCH_1900) / timedelta(1)
            is_general = number_format in ("", "General")
            return cells.number_cell(days, AS_STORED if is_general else number_format, EPOCH_1900)
        number = int(value) if value.isdecimal() else float(value)
        return cells.number_cell(number, number_format, self._epoch)


def _children(source: IO[bytes], path: str) -> Iterator[Element]:
    """Of the element at `path`, each once it is whole. Several times faster than `iterparse`."""
    builder, parent, held_bytes = TreeBuilder(), None, 0
    top, parser = builder.start("top", {}), XMLParser(target=builder)
    while chunk := source.read(_CHUNK_BYTES):
        parser.feed(chunk)
        parent = top.find(path) if parent is None else parent
        if parent is not None and (whole := parent[:-1]):
            del parent[:-1]
            held_bytes = 0
            yield from whole
        if (held_bytes := held_bytes + len(chunk)) > _PART_BYTES:
            raise DeskqError(f"it has a row or a text of over {_PART_BYTES // limits.MIB} MiB.")
    builder.end("top")
    parser.close()
    yield from () if parent is None else parent


def _text_in(item: Element) -> str:
    """Of its runs too, but not of the reading that a Japanese sheet keeps above a word."""
    space = item.tag[:-2]
    runs = (each if each.tag == f"{space}r" else (each,) for each in item)
    text = "".join(each.text or "" for run in runs for each in run if each.tag == f"{space}t")
    return cells.text_cell(cells.unescaped(text))


@lru_cache(maxsize=limits.ROW_COLUMNS)
def _column(letters: str) -> int:
    """From 0."""
    return sum(26**n * (int(letter, 36) - 9) for n, letter in enumerate(letters[:-5:-1])) - 1
