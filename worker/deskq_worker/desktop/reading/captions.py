"""Names a page's controls that have no label: by their column's heading, or by the label that comes
just before. Not by their places, which a browser tells only of what is in view."""

from asyncio import gather
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from deskq_worker.desktop.elements import Element
from deskq_worker.desktop.reading.describing import Describer
from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.texts import flattened, on_one_line
from deskq_worker.desktop.reading.trees import lineage
from deskq_worker.desktop.reading.vocabulary import Kind


async def captioned(nodes: Sequence[Node], describer: Describer) -> tuple[Element, ...]:
    """`nodes` are controls and labels, in reading order."""
    kinds = await gather(*(node.bus.remembered(("kind", node), node.kind) for node in nodes))

    async def control(number: int) -> Element | None:
        node, element = nodes[number], await describer.element(nodes[number])
        if element is None or element.label:
            return element
        label = nodes[number - 1] if number and kinds[number - 1] == Kind.LABEL else None
        caption = await node.bus.remembered(("caption", node), partial(_caption, node, label))
        return replace(element, label=caption)

    found = await gather(*(control(n) for n, kind in enumerate(kinds) if kind != Kind.LABEL))
    return tuple(each for each in found if each and each.role != "other")


async def _caption(node: Node, label: Node | None) -> str:
    source = await _heading_of(node) or label
    return on_one_line(await source.name() or await flattened(source)) if source else ""


async def _heading_of(node: Node) -> Node | None:
    line = {each.kind: each.node for each in reversed(await lineage(node))}
    if not (Kind.TABLE in line and Kind.TABLE_CELL in line):
        return None
    first = await line[Kind.TABLE].matches([Kind.COLUMN_HEADER], most=1)
    row = await first[0].parent() if first else None
    headings = await row.children() if row else []
    column = await line[Kind.TABLE_CELL].call("Accessible.GetIndexInParent") or 0
    return headings[column] if 0 <= column < len(headings) else None
