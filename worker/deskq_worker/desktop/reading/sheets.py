"""LibreOffice Calc. A cell's node lasts only for a moment, so a cell is known by its address."""

import re
from asyncio import gather
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from deskq_worker.desktop.elements import Element, State
from deskq_worker.desktop.reading.describing import Describer
from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.texts import flattened
from deskq_worker.desktop.reading.trees import cells_of, identified, lineage, misplacement
from deskq_worker.desktop.reading.vocabulary import Flag, Kind

_ADDRESS = re.compile(r"\b([A-Z]{1,3})(\d+)\b")
_MOST_CELLS = 2_000


@dataclass(frozen=True)
class Sheet:
    table: Node
    describer: Describer

    @classmethod
    async def of(cls, document: Node, describer: Describer) -> Self | None:
        for child in await document.children():
            if await child.kind() == Kind.TABLE:
                return cls(child, describer)
        return None

    async def focus(self) -> Element | None:
        """Which cell has the cursor is told only while it is being edited."""
        if edited := await self._edited():
            return edited
        is_focused = await self.table.flags() & Flag.FOCUSED
        return Element(self.table.handle, "sheet", await self.table.name()) if is_focused else None

    async def cells(self, addresses: Sequence[str]) -> list[Element | None]:
        edited, *stored = await gather(self._edited(), *map(self._stored, addresses))
        return [
            edited if edited and cell and edited.label == cell.label else cell for cell in stored
        ]

    async def rows_in_view(self) -> dict[int, list[Node]]:
        """By their numbers."""
        left, top, right, bottom = await self.table.box()
        corners = self.table.child_at(left + 1, top + 1), self.table.child_at(right - 2, bottom - 2)
        names = [await cell.name() for cell in await gather(*corners) if cell]
        if len(names) < 2:
            return {}
        (first_row, first_column), (last_row, last_column) = map(_position, names)
        columns = range(first_column, last_column + 1)
        rows = range(first_row, last_row + 1)[: _MOST_CELLS // len(columns)]
        return {row + 1: await cells_of(self.table, row, columns) for row in rows}

    async def text(self) -> str:
        """The rows in view, each after its number."""
        rows = await self.rows_in_view()
        lines = [f"(from {await cells[0].name()})" for cells in [*rows.values()][:1] if cells]
        for number, cells in rows.items():
            if any(texts := await gather(*map(Node.text, cells))):
                lines.append(f"{number}: {' | '.join(text or '' for text in texts)}".rstrip(" |"))
        return "\n".join(lines)

    async def _edited(self) -> Element | None:
        document = await self.table.parent()
        for each in await gather(*map(identified, await document.children() if document else ())):
            is_editor = each.kind != Kind.TABLE and each.flags & Flag.MULTI_LINE
            if is_editor and (address := _ADDRESS.search(await each.node.name())):
                cell, value = await gather(self._stored(address[0]), flattened(each.node))
                states = frozenset[State](("focused", "open"))
                return cell and replace(cell, value=value, number=None, states=states)
        return None

    async def _stored(self, address: str) -> Element | None:
        if not (node := await self.table.cell(*_position(address))):
            return None
        text, number, attributes, box = await gather(
            node.text(), node.get("Value", "CurrentValue"), node.attributes(), node.box()
        )
        cell = Element(
            f"{self.table.handle} {address}",
            "cell",
            address,
            value=text or "",
            states=frozenset[State](["formula"] if attributes.get("Formula") else []),
            number=number or None,
        )
        shift, (left, top, right, bottom) = await self._misplacement(), box
        return self.describer.placed(cell, (left, top + shift, right, bottom + shift))

    async def _misplacement(self) -> int:
        windows = (each.node for each in await lineage(self.table) if each.kind == Kind.FRAME)
        return await misplacement(next(windows, self.table))


def _position(address: str) -> tuple[int, int]:
    """Its row and its column, from 0."""
    found, column = _ADDRESS.search(address), 0
    for letter in found[1] if found else "A":
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(found[2]) - 1 if found else 0, column - 1
