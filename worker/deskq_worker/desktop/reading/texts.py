"""The text of a node together with that of its descendants."""

import re
from asyncio import gather

from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.vocabulary import EMBEDDED, Kind

_LONGEST = 50_000
_LISTS = Kind.MENU, Kind.LIST_BOX
_IN_LINE = Kind.STATIC, Kind.LINK


async def flattened(node: Node) -> str:
    """Each block on a line of its own, and without the options of any list."""
    text = await node.text()
    if text and EMBEDDED not in text:
        return text
    children = await node.children()
    if not children:
        return await node.name() if text is None else ""
    return interleaved(text, await gather(*map(_as_part, children))).strip("\n")


async def _as_part(node: Node) -> str:
    kind = await node.kind()
    if kind in _LISTS:
        return ""
    return await flattened(node) if kind in _IN_LINE else f"\n{await flattened(node)}"


def interleaved(text: str | None, parts: list[str]) -> str:
    """Firefox has a text's own words in the text alone. Chromium has them in children too."""
    if text and text.count(EMBEDDED) == len(parts):
        rest = iter(parts)
        return re.sub(EMBEDDED, lambda _: next(rest), text)
    return "".join(parts)


async def round_the_caret(node: Node) -> str:
    """All of a document, unless it is very long."""
    if (length := await node.length()) <= _LONGEST:
        return await flattened(node) if length else ""
    start = max(int(await node.get("Text", "CaretOffset") or 0) - _LONGEST // 2, 0)
    return await node.text(start, min(start + _LONGEST, length)) or ""


def on_one_line(text: str | None) -> str:
    return " ".join((text or "").replace(EMBEDDED, " ").split())
