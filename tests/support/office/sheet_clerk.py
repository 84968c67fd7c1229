"""A scripted model that enters a row in LibreOffice Calc. It sees which cells hold something, and
where the cursor is, but does not read them."""

from itertools import pairwise

import numpy as np

from tests.support.office import rows
from tests.support.office.clerk import Clerk, press, write
from tests.support.office.sight import Box

_FORMULA_BUTTONS = Box(190, 128, 50, 26)
_SAVE_BUTTON = Box(92, 48, 30, 30)
_COLUMN_HEADS, _EMPTY_ROWS = 166, slice(400, 500)


class SheetClerk(Clerk):
    def plan(self, view):
        if cells := _cells(view.screen):
            yield from _Sheet(view, cells[1]).plan()


class _Sheet:
    def __init__(self, view, cells):
        self.view, self.screen = view, view.screen
        self.cells = dict(zip(rows.WORKBOOK_COLUMNS, cells, strict=False))
        self.is_editing = _shows_red(self.screen, _FORMULA_BUTTONS)
        self.cursor = next(filter(self._has_cursor, self.cells), None)

    def plan(self):
        empty = [name for name, cell in self.cells.items() if not _has_ink(self.screen, cell)]
        if empty:  # it is saved only after it has been seen filled
            for name in empty:
                yield from self._fill(name)
            return
        if self.is_editing:
            yield press(self.view.route("leave", "enter", "tab"))
        if self.is_editing or _shows_red(self.screen, _SAVE_BUTTON) or not self._has_saved():
            yield press("ctrl", "s")
        else:
            yield self.view.end(f"Saved {self.view.wanted['number']}.")

    def _fill(self, name):
        if self.view.fills:
            yield self.view.fill(name, self.cells[name], self.view.wanted[name])
            return
        names = [None, *self.cells, None]
        previous, _, following = names[names.index(name) - 1 :][:3]
        if self.cursor != name:
            is_next = previous and self.cursor == previous and self._route_to(name) != "click"
            yield press("tab") if is_next else self.view.click(name, self.cells[name])
        goes_on = following and self._route_to(following) == "in text"
        self.cursor = following if goes_on else name
        yield write(self.view.wanted[name] + "\t" * bool(goes_on))

    def _route_to(self, name):
        return self.view.route(name, "key", "in text", "click")

    def _has_cursor(self, name):
        cell = self.cells[name]
        heads = Box(cell.x + 4, _COLUMN_HEADS, 8, 4), Box(2, cell.y + 4, 4, 8)
        return all(self.screen.blue_share(head) > 0.5 for head in heads)

    def _has_saved(self):
        request = self.view.request
        return (
            '"ctrl", "s"' in request.words
            or ("press_keys", {"keys": ["ctrl", "s"]}) in request.calls
        )


def _cells(screen):
    """Those of the first two rows, once the headings have been drawn."""
    grey = screen.crop(Box(0, 0, *screen.image.size))
    columns = _lines((grey[_EMPTY_ROWS] < 230).all(axis=0))
    if len(columns) <= len(rows.WORKBOOK_COLUMNS) + 1:
        return None
    beyond = columns[len(rows.WORKBOOK_COLUMNS)] + 20
    top, *edges = _lines(grey[_COLUMN_HEADS + 10 :, beyond] < 230)[:3]
    tops = [_COLUMN_HEADS + 10 + y for y in (top, *edges)]
    cells = [
        [Box(left, y, right - left, below - y) for left, right in pairwise(columns)]
        for y, below in pairwise(tops)
    ]
    return cells if len(cells) == 2 and _has_ink(screen, cells[0][0]) else None


def _lines(flags):
    """Where each run of them ends."""
    return np.flatnonzero(flags[:-1] & ~flags[1:]).tolist()


def _has_ink(screen, cell):
    return (screen.crop(cell.inset(4)) < 90).any(axis=0).sum() > 4  # more than a caret


def _shows_red(screen, box):
    part = screen.image.crop((box.x, box.y, box.x + box.width, box.y + box.height))
    red, green, blue = np.asarray(part.convert("RGB"), int).transpose(2, 0, 1)
    return ((red - green > 100) & (red - blue > 100)).sum() > 8
