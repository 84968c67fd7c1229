"""What is in view as plain text: a line for each block and each row of a table, and each field in
brackets."""

from asyncio import gather
from collections.abc import Sequence
from dataclasses import dataclass

from deskq_worker.desktop.elements import Element
from deskq_worker.desktop.reading.describing import Describer
from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.sheets import Sheet
from deskq_worker.desktop.reading.texts import interleaved
from deskq_worker.desktop.reading.trees import Found, identified, is_endless, is_sheet, rows_in_view
from deskq_worker.desktop.reading.vocabulary import CONTROLS, EMBEDDED, Kind

_CELLS = Kind.TABLE_CELL, Kind.COLUMN_HEADER, Kind.ROW_HEADER
_IN_LINE = Kind.STATIC, Kind.LINK
_SCREENFUL = 8_000


@dataclass
class Transcriber:
    describer: Describer
    with_fields: bool

    async def text_of(self, showing: Sequence[Node]) -> str:
        """`showing` is in reading order. What floats may be showing though its parent is not."""
        self._unread = set(showing)
        parts = [await self._of(node) for node in showing]
        lines = (line.rstrip(" |") for line in "\n".join(parts).replace(EMBEDDED, "").split("\n"))
        return "\n".join(line for line in lines if line.strip())

    async def _of(self, node: Node) -> str:
        if node not in self._unread:
            return ""
        self._unread.remove(node)
        found = await identified(node)
        if is_endless(found):
            return f"\n{await self._rows(found)}\n"
        if found.kind in CONTROLS and (control := await self.describer.element(node)):
            self._unread -= set(await _descendants(node))
            return await self._control(control, node)
        text, children = await gather(node.text(), node.children())
        if children:
            text = interleaved(text, await gather(*map(self._of, children)))
        text = text if text or children else await node.name()
        if found.kind in _CELLS:
            return " ".join((text or "").split()) + " | "
        return text or "" if found.kind in _IN_LINE else f"\n{text or ''}\n"

    async def _control(self, control: Element, node: Node) -> str:
        if control.role in ("checkbox", "radio"):
            return f"[{'x' if 'checked' in control.states else ' '}] {control.label} "
        if "multiline" in control.states or not control.is_field:
            return f"\n{await _in_view(node)}\n"
        return f"[{control.value}] " if self.with_fields else ""

    async def _rows(self, table: Found) -> str:
        if await is_sheet(table.node):
            return await Sheet(table.node, self.describer).text()
        rows = [await gather(*map(_cell_text, cells)) for cells in await rows_in_view(table.node)]
        return "\n".join(map(" | ".join, rows))


async def _cell_text(cell: Node) -> str:
    """GTK gives a cell with an icon a child for each part."""
    names = [await each.name() for each in (cell, *await cell.children())]
    return " ".join(filter(None, names))


async def _descendants(node: Node) -> list[Node]:
    children = await node.children()
    return [*children, *(n for part in await gather(*map(_descendants, children)) for n in part)]


async def _in_view(document: Node) -> str:
    length, (left, top, _, _) = await gather(document.length(), document.box())
    start = await document.offset_at(left + 2, top + 2) if length > _SCREENFUL else 0
    return await document.text(start, min(start + _SCREENFUL, length)) or ""
