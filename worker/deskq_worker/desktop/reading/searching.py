"""Finds where words are showing, in any field, text, tab or title of an application."""

import asyncio
from asyncio import gather
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain

from deskq_worker.desktop.elements import Edges, Element, Unresponsive
from deskq_worker.desktop.reading.describing import Describer
from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.sheets import Sheet
from deskq_worker.desktop.reading.trees import (
    is_endless,
    is_sheet,
    misplacement,
    rows_in_view,
    walk,
)
from deskq_worker.desktop.reading.vocabulary import BROWSERS, CONTROLS, Flag, Kind

Find = Callable[[str], Iterable[tuple[int, int]]]
"""Gives the start and the end of each place in a text."""

_CATCHING_UP_SECONDS = 0.03
_MOST_NODES = 5_000
_SCREENFUL = 20_000
_TITLE_BAR_PIXELS = 32
_WINDOWS = Kind.FRAME, Kind.DIALOG, Kind.FILE_CHOOSER


@dataclass
class Search:
    describer: Describer
    find: Find
    fields: Collection[str]
    harmless: Collection[str]
    boxes: list[Edges] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    is_partial: bool = False

    async def through(self, app: Node) -> None:
        try:
            toolkit, windows = await gather(app.get("Application", "ToolkitName"), app.children())
            for window in windows:
                if Flag.SHOWING in await window.flags():
                    await self._through_window(window, toolkit in BROWSERS)
        except Unresponsive:
            self.is_partial = True

    async def _through_window(self, window: Node, is_browser: bool) -> None:
        boxes = await self._in_words(await (_of_browser if is_browser else self._of_any)(window))
        if shift := boxes and not is_browser and await misplacement(window):
            boxes = [(left, top, right, bottom + shift) for left, top, right, bottom in boxes]
        self.boxes += (self.describer.placed(Element("", "other"), box).box for box in boxes)

    async def _of_any(self, window: Node) -> list[Node]:
        showing = await walk(window)
        nodes = [each.node for each in showing]
        for table in (each.node for each in showing if is_endless(each)):
            if await is_sheet(table):
                nodes += chain(*(await Sheet(table, self.describer).rows_in_view()).values())
            else:
                cells = list(chain(*await rows_in_view(table)))
                nodes += chain(cells, *await gather(*map(Node.children, cells)))
        return nodes

    async def _in_words(self, nodes: Sequence[Node]) -> list[Edges]:
        names, parts = await gather(gather(*map(Node.name, nodes)), gather(*map(_in_view, nodes)))
        texts = [text for _, text in parts]
        asked = [n for n, node in enumerate(nodes) if node.handle in self.fields and texts[n]]
        asked = [n for n in asked if texts[n] not in self.harmless]
        asked = [n for n in asked if await nodes[n].kind() != Kind.PASSWORD_TEXT]
        self.values += (texts[n] for n in asked)
        exact = [await nodes[n].box() for n in asked]
        # Joined, since a page may give each part of a word a node of its own.
        starts = list(accumulate(map(len, texts), initial=0))
        for start, end in self.find("".join(texts)):
            for n in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
                first, last = max(start, starts[n]), min(end, starts[n + 1])
                if first < last:
                    shift = parts[n][0] - starts[n]
                    exact.append(await _of_range(nodes[n], first + shift, last + shift))
        named = (node for node, name in zip(nodes, names, strict=True) if any(self.find(name)))
        rough = filter(None, await gather(*map(_of_name, named)))
        # A row or a link is named after the words that it holds.
        return exact + [box for box in rough if not any(_holds(box, inner) for inner in exact)]


async def _of_browser(window: Node) -> list[Node]:
    """Chromium tells of a change up to half a second late, unless a hit test makes it catch up."""
    for document in await window.matches([Kind.DOCUMENT_WEB], Flag.SHOWING):
        left, top, right, bottom = await document.box()
        await document.child_at((left + right) // 2, (top + bottom) // 2)
    await asyncio.sleep(_CATCHING_UP_SECONDS)
    return [window, *await window.matches(flags=Flag.SHOWING, most=_MOST_NODES)]


async def _in_view(node: Node) -> tuple[int, str]:
    """Its text, or enough of a long one, and where that starts."""
    if len(text := await node.text() or "") <= _SCREENFUL:
        return 0, text
    left, top, _, _ = await node.box()
    start = max(await node.offset_at(left + 2, top + 2) - _SCREENFUL // 4, 0)
    return start, text[start : start + _SCREENFUL]


async def _of_range(node: Node, start: int, end: int) -> Edges:
    """All of a field of one line, whose text may have scrolled, and of a cell."""
    kind, flags, whole = await gather(node.kind(), node.flags(), node.box())
    if kind == Kind.TABLE_CELL or (kind in CONTROLS and Flag.MULTI_LINE not in flags):
        return whole
    box = await node.box_of_text(start, end)
    return box if box[0] < box[2] and box[1] < box[3] else whole


async def _of_name(node: Node) -> Edges | None:
    """A window's name shows above it, and a page's only in its tab."""
    kind, (left, top, right, bottom) = await gather(node.kind(), node.box())
    if kind in _WINDOWS:
        return left, top - _TITLE_BAR_PIXELS, right, top + _TITLE_BAR_PIXELS
    return None if kind == Kind.DOCUMENT_WEB else (left, top, right, bottom)


def _holds(outer: Edges, inner: Edges) -> bool:
    starts_within = outer[0] - 2 <= inner[0] and outer[1] - 2 <= inner[1]
    return starts_within and inner[2] <= outer[2] + 2 and inner[3] <= outer[3] + 2
