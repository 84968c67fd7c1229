"""Excel's format until 2003."""

import io
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import xlrd

from deskq_sheets import cells
from deskq_sheets.date_formats import EPOCH_1900, EPOCH_1904
from deskq_sheets.workbooks.sheet import TOP_ROWS, Row, Sheet, unmerged
from deskq_sheets.workbooks.xlsx import LOCAL_DATES


def sheets_in(path: Path) -> dict[str, Sheet]:
    try:
        book = xlrd.open_workbook(str(path), io.StringIO(), formatting_info=True, ragged_rows=True)
    except Exception as error:  # on a broken file, it raises all kinds
        raise ValueError(error) from None
    visible = (sheet for sheet in book.sheets() if not sheet.visibility)
    return {s.name: Sheet(list(islice(_rows(s), TOP_ROWS)), partial(_rows, s)) for s in visible}


def _rows(sheet: Any) -> Iterator[Row]:
    merges = defaultdict[int, dict[int, int]](dict)
    for first, last, column, _ in sheet.merged_cells:
        merges[first + 1][column] = last
    hidden = {index for index, row in sheet.rowinfo_map.items() if row.hidden}
    texts = ([_text(cell, sheet.book) for cell in row] for row in sheet.get_rows())
    return unmerged((Row(n + 1, each, n in hidden) for n, each in enumerate(texts)), merges)


def _text(cell: Any, book: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return cells.error_cell(xlrd.error_text_from_code[cell.value])
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if isinstance(cell.value, str):
        return cells.text_cell(cell.value)
    key = book.xf_list[cell.xf_index].format_key
    code = getattr(book.format_map.get(key), "format_str", None) or LOCAL_DATES.get(key, "")
    return cells.number_cell(cell.value, code, EPOCH_1904 if book.datemode else EPOCH_1900)
