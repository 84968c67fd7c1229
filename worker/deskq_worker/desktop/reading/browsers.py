"""A browser's window, which can search its own tree."""

import asyncio
from asyncio import gather
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from deskq_worker.desktop.elements import Element, Page
from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.texts import on_one_line
from deskq_worker.desktop.reading.trees import Found, deepest_at, identified
from deskq_worker.desktop.reading.vocabulary import CONTROLS, MESSAGES, OPTIONS, Flag, Kind
from deskq_worker.desktop.reading.windows import MOST_CONTROLS, MOST_MESSAGES, Window, holds

_MOST_TEXTS = 600
_PRESSED = Kind.PUSH_BUTTON, Kind.LINK, Kind.PAGE_TAB, Kind.CHECK_BOX, Kind.RADIO_BUTTON
_LARGEST_BUTTON = 600 * 150  # anything larger listens on behalf of what it holds
_HIT_TEST_SECONDS = 0.012


@dataclass(frozen=True)
class BrowserWindow(Window):
    has_leaves: bool
    """Whether each run of text is a node of its own, as in Chromium."""

    async def page(self, in_full: bool) -> Page:
        page, focus = await gather(self._without_focus(in_full), self._focused())
        return replace(page, focus=focus)

    async def _without_focus(self, in_full: bool) -> Page:
        if (document := await self._document()) is None:
            return Page(self.node.handle)
        facts, box, invalid, messages = await gather(
            document.call("Document.GetAttributes"),
            self._box(document),
            document.matches(CONTROLS, Flag.INVALID_ENTRY, MOST_MESSAGES),
            document.matches(MESSAGES),
        )
        address = (facts or {}).get("URI") or (facts or {}).get("DocURL")
        texts, fields = await gather(self._texts(messages), self._elements(invalid))
        page = Page(document.handle, address, box, messages=texts, invalid=fields)
        return await self._in_full(page, document) if in_full else page

    async def _in_full(self, page: Page, document: Node) -> Page:
        kinds = (Kind.STATIC, Kind.PUSH_BUTTON) if self.has_leaves else ()
        controls, defaults, first, in_view = await gather(
            document.matches(CONTROLS, most=MOST_CONTROLS - 1),
            document.matches([Kind.PUSH_BUTTON], Flag.IS_DEFAULT, most=1),
            document.matches(kinds, most=_MOST_TEXTS, interface="Text"),
            document.matches(kinds, Flag.SHOWING, _MOST_TEXTS, interface="Text"),
        )
        prose = [node for node in dict.fromkeys([*first, *in_view]) if node not in controls]
        texts = await gather(*(node.name() if self.has_leaves else node.text() for node in prose))
        return replace(
            page,
            controls=await self._elements([*controls, *defaults]),
            texts=tuple(filter(None, map(on_one_line, texts))),
        )

    async def showing(self) -> list[Node]:
        root = await self._document() or self.node
        return [root, *await root.matches(flags=Flag.SHOWING, most=5 * _MOST_TEXTS)]

    async def options(self) -> list[Node]:
        return await self.node.matches(OPTIONS, Flag.SHOWING, MOST_CONTROLS)

    async def element_at(self, x: int, y: int) -> Element | None:
        # A browser's first answer is a guess, while it asks the page.
        await deepest_at(self.node, x, y)
        await asyncio.sleep(_HIT_TEST_SECONDS)
        # The list of a select is a window of its own, which the page knows nothing of.
        open_selects = await self.node.matches([Kind.COMBO_BOX], Flag.EXPANDED, most=1)
        for select in open_selects:
            if option := await _last_at(select, [Kind.MENU_ITEM], x, y):
                return await self.describer.element(option)
        if not holds(await self.node.box(), x, y):
            return None
        node = await deepest_at(self.node, x, y)
        # Chromium has no node for the words of an option, and answers with the whole page.
        if node == self.node or await node.kind() == Kind.DOCUMENT_WEB:
            option = await _last_at(self.node, OPTIONS, x, y)
            node = option or await _last_at(self.node, _PRESSED, x, y) or node
        element = await self._control(node)
        if open_selects and element and (element.is_field or element.role == "other"):
            return await self._option_at(x, y) or element
        return element

    async def _option_at(self, x: int, y: int) -> Element | None:
        """A list that floats over the page is often answered for by what lies beneath it."""
        node = await _last_at(self.node, OPTIONS, x, y)
        element = await self.describer.element(node) if node else None
        return element if element and element.role == "option" else None

    async def _document(self) -> Node | None:
        """The outermost one that is showing. Hidden pages have no size."""
        for document in await self.node.matches([Kind.DOCUMENT_WEB], Flag.SHOWING):
            left, _, right, _ = await document.box()
            if right > left:
                return document
        return None

    async def _focused(self) -> Element | None:
        focused = await gather(*map(identified, await self.node.matches(flags=Flag.FOCUSED)))
        nodes = [each.node for each in focused if each.kind != Kind.DOCUMENT_WEB]
        if len(nodes) > 1 and (document := await self._document()):
            # A page's field keeps its claim while the address bar or a prompt has the keys.
            in_page = await document.matches(flags=Flag.FOCUSED)
            nodes = [node for node in nodes if node not in in_page] or nodes
        return await self._control(nodes[-1]) if nodes else None

    async def _plain(self, line: Sequence[Found], elements: Sequence[Element]) -> Element | None:
        if not elements:
            return None
        actions = await gather(*(each.node.call("Action.GetName", "i", 0) for each in line))
        element = replace(elements[0], label=on_one_line(await line[0].node.text()))
        if "click" not in actions:
            return element
        listener = line[actions.index("click")].node
        left, top, right, bottom = await listener.box()
        if (right - left) * (bottom - top) > _LARGEST_BUTTON:
            return element
        return replace(element, handle=listener.handle, states=element.states | {"clickable"})


async def _last_at(root: Node, kinds: Iterable[Kind], x: int, y: int) -> Node | None:
    nodes = await root.matches(kinds, Flag.SHOWING, MOST_CONTROLS)
    boxes = await gather(*(node.box() for node in nodes))
    found = [node for node, box in zip(nodes, boxes, strict=True) if holds(box, x, y)]
    return found[-1] if found else None
