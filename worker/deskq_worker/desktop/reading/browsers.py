"""A browser's window, which can search its own tree."""

import asyncio
import re
from asyncio import gather
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import cast

from deskq_worker.desktop.elements import ERROR_PAGE, Destination, Element, Page
from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.texts import on_one_line
from deskq_worker.desktop.reading.trees import Found, deepest_at, identified
from deskq_worker.desktop.reading.vocabulary import (
    CONTROLS,
    MESSAGES,
    OPTIONS,
    SETTABLE,
    Flag,
    Kind,
)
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
        if not (documents := await self.documents()):
            return Page(self.node.handle)
        document, *frames = documents
        address, box, invalid, messages = await gather(
            address_of(document),
            self._box(document),
            document.matches(CONTROLS, Flag.INVALID_ENTRY, MOST_MESSAGES),
            document.matches(MESSAGES),
        )
        texts, fields, failed = await gather(
            self._texts(messages), self._elements(invalid), _failures_among(frames)
        )
        page = Page(
            document.handle, address or None, box, None, texts, fields, failed_frames=failed
        )
        if address == ERROR_PAGE:
            page = replace(page, is_error=True, address=await self._in_bar())
        return await self._in_full(page, document) if in_full else page

    async def _in_bar(self) -> str:
        bars = await self.node.matches([Kind.ENTRY], most=1)
        return (bars and await bars[0].text()) or ""

    async def destination(self) -> Destination:
        documents, claims = await gather(self.documents(), self.node.matches(flags=Flag.FOCUSED))
        if not documents:
            return Destination(await self._asking_for_password(), await self._focused(claims))
        # Hidden pages claim it too, and a page's field still does while the address bar has it.
        kinds = dict(zip(claims, await gather(*map(Node.kind, claims)), strict=True))
        if Kind.INTERNAL_FRAME in kinds.values():  # it is on its way into that frame's document
            return Destination((), None)
        holders = [node for node in claims if kinds[node] != Kind.DOCUMENT_WEB]
        holders = holders or [node for node in documents if node in claims]
        addresses = await gather(*map(_address_around, holders))
        frames = await gather(*map(_address_around, documents[1:]))
        return Destination(tuple(addresses), await self._focused(claims), tuple(frames))

    async def _asking_for_password(self) -> tuple[str, ...]:
        """The browser's own sign-in dialog names the origin that it is for."""
        if not await self.node.matches([Kind.PASSWORD_TEXT], Flag.SHOWING):
            return ()
        names = await gather(*map(Node.name, await self.node.matches(flags=Flag.SHOWING)))
        return tuple(name for name in names if re.fullmatch(r"https?://[^\s/]+", name))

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
        root: Node | None = self.node
        if not holds(await self.node.box(), x, y):  # which on a scaled screen is told too small
            root = await self._document()
            if not (root and holds(await root.box(), x, y)):
                return None
        node = await deepest_at(root or self.node, x, y)
        # Chromium has no node for the words of an option, and answers with the whole page.
        if node == self.node or await node.kind() == Kind.DOCUMENT_WEB:
            option = await _last_at(self.node, OPTIONS, x, y)
            node = option or await _last_at(self.node, _PRESSED, x, y) or node
        element = await self._control(node)
        # A page that is busy, or on a scaled screen, may be answered for by a part that holds it.
        is_vague = element and element.role == "other"
        if is_vague and (inner := await _last_at(node, (*_PRESSED, *SETTABLE), x, y)):
            element = await self._control(inner)
        if open_selects and element and (element.is_field or element.role == "other"):
            return await self._option_at(x, y) or element
        return element

    async def _option_at(self, x: int, y: int) -> Element | None:
        """A list that floats over the page is often answered for by what lies beneath it."""
        node = await _last_at(self.node, OPTIONS, x, y)
        element = await self.describer.element(node) if node else None
        return element if element and element.role == "option" else None

    async def _document(self) -> Node | None:
        return next(iter(await self.documents()), None)

    async def documents(self) -> list[Node]:
        """Those that are showing, with the outermost first. Hidden pages have no size."""
        documents = await self.node.matches([Kind.DOCUMENT_WEB], Flag.SHOWING)
        boxes = await gather(*map(Node.box, documents))
        return [each for each, box in zip(documents, boxes, strict=True) if box[2] > box[0]]

    async def _focused(self, claims: Sequence[Node] = ()) -> Element | None:
        claims = claims or await self.node.matches(flags=Flag.FOCUSED)
        focused = await gather(*map(identified, claims))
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


async def address_of(document: Node) -> str:
    facts = await document.call("Document.GetAttributes") or {}
    return str(facts.get("URI") or facts.get("DocURL") or "")


async def _address_around(node: Node) -> str:
    """That of its own document. A frame that a script has filled is of its parent's origin."""

    async def documents() -> list[Node]:
        found, each = [], cast(Node | None, node)
        while each and (kind := await each.kind()) != Kind.FRAME:
            found += [each] * (kind == Kind.DOCUMENT_WEB)
            each = await each.parent()
        return found

    for document in await node.bus.remembered(("documents", node), documents):
        if (address := await address_of(document)) not in ("about:blank", "about:srcdoc"):
            return address
    return ""


async def _failures_among(frames: Sequence[Node]) -> tuple[str, ...]:
    """Of a frame, Chromium tells only the host, as its title."""
    addresses = zip(frames, await gather(*map(address_of, frames)), strict=True)
    return tuple([await frame.name() for frame, address in addresses if address == ERROR_PAGE])


async def _last_at(root: Node, kinds: Iterable[Kind], x: int, y: int) -> Node | None:
    nodes = await root.matches(kinds, Flag.SHOWING, MOST_CONTROLS)
    boxes = await gather(*(node.box() for node in nodes))
    found = [node for node, box in zip(nodes, boxes, strict=True) if holds(box, x, y)]
    if found and (parent := await found[-1].parent()) and await parent.kind() == Kind.LIST_BOX:
        return found[-1] if holds(await parent.box(), x, y) else None  # it may be scrolled away
    return found[-1] if found else None
