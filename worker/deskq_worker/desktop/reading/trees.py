"""Finding nodes in a window. A browser searches its own tree. Any other is walked, since Qt has
no search, and LibreOffice's would go through every cell that a sheet could have."""

from asyncio import gather
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.vocabulary import Flag, Kind

_MOST_NODES = 1_500
_MOST_ANCESTORS = 12
_MOST_ROWS = 50
_MOST_COLUMNS = 12
_ENDLESS = Kind.TABLE, Kind.TREE_TABLE


@dataclass(frozen=True)
class Found:
    node: Node
    kind: int
    flags: Flag


async def identified(node: Node) -> Found:
    return Found(node, *await gather(node.kind(), node.flags()))


async def walk(root: Node, not_into: Collection[int] = ()) -> list[Found]:
    """All that is showing, in reading order."""
    room = _MOST_NODES

    async def visit(node: Node) -> list[Found]:
        nonlocal room
        found = await identified(node)
        if not found.flags & Flag.SHOWING:
            return []
        if found.kind in not_into or is_endless(found):
            return [found]
        children = (await node.children())[: max(room, 0)]
        room -= len(children)
        return [found, *(each for part in await gather(*map(visit, children)) for each in part)]

    return await visit(root)


def is_endless(found: Found) -> bool:
    return found.kind in _ENDLESS and bool(found.flags & Flag.MANAGES_DESCENDANTS)


async def cells_of(table: Node, row: int, columns: Iterable[int]) -> list[Node]:
    return list(filter(None, await gather(*(table.cell(row, column) for column in columns))))


async def rows_in_view(table: Node) -> list[list[Node]]:
    left, top, _, _ = await table.box()
    corner = await table.child_at(left + 4, top + 40)  # below any headings
    index = corner and await corner.call("Accessible.GetIndexInParent")
    first = max((await table.call("Table.GetRowAtIndex", "i", index or 0) or 0) - 1, 0)
    rows, columns = [await table.get("Table", size) or 0 for size in ("NRows", "NColumns")]
    wanted = range(min(columns, _MOST_COLUMNS))
    return [await cells_of(table, row, wanted) for row in range(first, rows)[:_MOST_ROWS]]


async def is_sheet(table: Node) -> bool:
    parent = await table.parent()
    return parent is not None and await parent.kind() == Kind.DOCUMENT_SPREADSHEET


async def deepest_at(root: Node, x: int, y: int) -> Node:
    path = [root]
    while (child := await path[-1].child_at(x, y)) and child not in path:
        path.append(child)
    return path[-1]


async def lineage(node: Node) -> list[Found]:
    """The node, and its nearest ancestors. Their flags may be out of date."""

    async def climb() -> list[Found]:
        nodes = [node]
        while len(nodes) < _MOST_ANCESTORS and (parent := await nodes[-1].parent()):
            nodes.append(parent)
        return await gather(*map(identified, nodes))

    return await node.bus.remembered(("lineage", node), climb)


async def misplacement(window: Node) -> int:
    """LibreOffice 7 places all that is below its menu bar as if the bar were not there."""
    return await window.bus.remembered(("misplacement", window), lambda: _misplacement(window))


async def _misplacement(window: Node) -> int:
    panes = [each for each in await window.children() if await each.kind() == Kind.ROOT_PANE]
    for part in await window.children() if panes else ():
        for bar in [part, *await part.children()]:
            if await bar.kind() == Kind.MENU_BAR:
                return max((await bar.box())[3] - (await panes[0].box())[1], 0)
    return 0
