"""OpenDocument, which LibreOffice saves."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from deskq_schemas import limits
from deskq_sheets import cells
from deskq_sheets.date_formats import AS_STORED, EPOCH_1900
from deskq_sheets.workbooks.ods_styles import OFFICE, STYLE, TABLE, TEXT, Styles
from deskq_sheets.workbooks.sheet import TOP_ROWS, Row, Sheet, unmerged

_ERROR_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_BLANKS = {f"{TEXT}s": " ", f"{TEXT}tab": "\t", f"{TEXT}line-break": "\n"}


class Workbook:
    def __init__(self, archive: ZipFile) -> None:
        self._archive, self._styles = archive, Styles()
        self._column_styles: list[str | None] = []
        self._merges = defaultdict[int, dict[int, int]](dict)
        if "styles.xml" in archive.namelist():
            list(self._walk("styles.xml"))

    def sheets(self) -> dict[str, Sheet]:
        tops = defaultdict[str, list[Row]](list)
        for name, number, row in self._walk("content.xml"):
            tops[name] += self._read(row, number, TOP_ROWS) if number <= TOP_ROWS else ()
        return {name: Sheet(top, partial(self._rows, name)) for name, top in tops.items()}

    def _rows(self, wanted: str) -> Iterator[Row]:
        own = ((number, row) for name, number, row in self._walk("content.xml") if name == wanted)
        rows = (each for number, row in own for each in self._read(row, number))
        self._merges.clear()
        return unmerged(rows, self._merges)

    def _walk(self, part: str) -> Iterator[tuple[str, int, Element]]:
        """Each row of a visible sheet, with that one's name and its own number."""
        parents: list[Element] = []
        name, number = None, 1
        with self._archive.open(part) as source:
            for event, element in iterparse(source, ("start", "end")):
                if event == "start":
                    if element.tag == f"{TABLE}table" and parents[-1].tag == f"{OFFICE}spreadsheet":
                        is_hidden = element.get(f"{TABLE}style-name") in self._styles.hidden
                        name = None if is_hidden else element.get(f"{TABLE}name")
                        number, self._column_styles = 1, []
                    parents.append(element)
                    continue
                parents.pop()
                if element.tag == f"{TABLE}table-row":
                    if name:
                        yield name, number, element
                    number += _count(element, "rows-repeated")
                    parents[-1].remove(element)
                elif element.tag == f"{TABLE}table-column":
                    style = element.get(f"{TABLE}default-cell-style-name")
                    self._column_styles += [style] * _columns(element, len(self._column_styles))
                elif element.get(f"{STYLE}name"):
                    self._styles.add(element)

    def _read(self, row: Element, number: int, last: int = limits.FILE_ROWS + 1) -> Iterator[Row]:
        texts: list[str] = []
        blanks = 0  # which count only if a value follows
        for cell in row:
            column = len(texts) + blanks
            if not (len(cell) or {f"{OFFICE}value-type", f"{TABLE}formula"} & cell.attrib.keys()):
                blanks += _columns(cell, column)
                continue
            if (span := _count(cell, "rows-spanned")) > 1:
                self._merges[number][column] = number + span - 1
            own = cell.get(f"{TABLE}style-name") or row.get(f"{TABLE}default-cell-style-name")
            texts += [""] * blanks
            for place in range(column, column + _columns(cell, column)):
                style = own or next(iter(self._column_styles[place : place + 1]), None)
                texts.append(_text(cell, self._styles.number_format(style)))
            blanks = 0
        is_hidden = row.get(f"{TABLE}visibility", "visible") != "visible"
        end = min(number + _count(row, "rows-repeated"), last + 1) if any(texts) else number
        return (Row(each, list(texts), is_hidden) for each in range(number, end))


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{TABLE}number-{what}", 1))


def _columns(element: Element, first: int) -> int:
    return max(min(_count(element, "columns-repeated"), limits.ROW_COLUMNS - first), 0)


def _text(cell: Element, number_format: str) -> str:
    kind, paragraphs = cell.get(f"{OFFICE}value-type"), cell.findall(f"{TEXT}p")
    shown = "\n".join(map(_words, paragraphs))
    if cell.get(_ERROR_TYPE) == "error":
        return cells.error_cell(shown)
    if kind == "float" and shown in ("TRUE", "FALSE"):  # as a truth with no format is saved
        return shown
    if kind in ("float", "percentage", "currency"):
        number, usual = (
            float(cell.attrib[f"{OFFICE}value"]),
            "General" + "%" * (kind == "percentage"),
        )
    elif kind == "date":
        moment = datetime.fromisoformat(cell.attrib[f"{OFFICE}date-value"]).replace(tzinfo=None)
        number, usual = (moment - EPOCH_1900) / timedelta(1), AS_STORED
    elif kind == "time" and (found := _DURATION.fullmatch(cell.attrib[f"{OFFICE}time-value"])):
        days, hours, minutes, seconds = (float(each or 0) for each in found.groups()[1:])
        length = timedelta(days, seconds, hours=hours, minutes=minutes) / timedelta(1)
        number, usual = -length if found[1] else length, "[h]:mm:ss"
    elif kind == "boolean":
        return cell.attrib[f"{OFFICE}boolean-value"].upper()
    else:
        is_unsaved = f"{TABLE}formula" in cell.attrib and not (kind or paragraphs)
        return cells.UNSAVED if is_unsaved else shown or cell.get(f"{OFFICE}string-value", "")
    return cells.number_cell(number, number_format or usual, EPOCH_1900)


def _words(element: Element) -> str:
    if element.tag in _BLANKS:
        return _BLANKS[element.tag] * min(int(element.get(f"{TEXT}c", 1)), limits.TASK_CHARACTERS)
    return (element.text or "") + "".join(_words(child) + (child.tail or "") for child in element)
