"""The active window of any application, read by walking its tree."""

from asyncio import gather
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from deskq_worker.desktop.elements import Destination, Edges, Element, Page
from deskq_worker.desktop.reading.describing import Describer
from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.sheets import Sheet
from deskq_worker.desktop.reading.texts import flattened, on_one_line
from deskq_worker.desktop.reading.trees import Found, deepest_at, lineage, misplacement, walk
from deskq_worker.desktop.reading.vocabulary import CONTROLS, MESSAGES, Flag, Kind

MOST_CONTROLS = 150
MOST_MESSAGES = 20
_BARS = Kind.MENU_BAR, Kind.TOOL_BAR


@dataclass(frozen=True)
class Window:
    node: Node
    app: Node
    describer: Describer

    async def page(self, in_full: bool) -> Page:
        # The walk through Calc's bars and panels would cost more than all else in a step.
        known = self.node.bus.memory.get(("sheet", self.node))
        if known and (cell := await Sheet(known, self.describer).focus()):
            return Page(self.node.handle, box=await self._box(self.node), focus=cell)
        showing = await walk(self.node, not_into=_BARS)

        def of_kind(*kinds: Kind) -> list[Node]:
            return [each.node for each in showing if each.kind in kinds]

        sheets = of_kind(Kind.DOCUMENT_SPREADSHEET)
        sheet = await self._sheet_in(sheets[0]) if sheets else None
        focus = (sheet and await sheet.focus()) or await self._focus(showing)
        messages = await self._texts(of_kind(*MESSAGES) if not sheet else ())
        page = Page(
            self.node.handle,
            box=await self._box(self.node),
            focus=focus,
            messages=messages,
            is_file_chooser=bool(of_kind(Kind.FILE_CHOOSER)),
        )
        if not in_full:
            return page
        defaults = [each.node for each in showing if each.flags & Flag.IS_DEFAULT]
        controls = await self._elements([*of_kind(*CONTROLS), *defaults])
        names = await gather(*(node.name() for node in [self.node, *of_kind(Kind.LABEL)]))
        return replace(page, controls=controls, texts=tuple(filter(None, map(on_one_line, names))))

    async def destination(self) -> Destination:
        return Destination(None, (await self.page(in_full=False)).focus)

    async def showing(self) -> list[Node]:
        return [each.node for each in await walk(self.node, not_into=_BARS)]

    async def options(self) -> list[Node]:
        return []

    async def element_at(self, x: int, y: int) -> Element | None:
        popups = [each for each in await self.app.children() if await each.kind() == Kind.WINDOW]
        for window in [*popups, self.node]:
            if await window.flags() & Flag.SHOWING and holds(await window.box(), x, y):
                shift = await misplacement(window)
                return await self._control(await deepest_at(window, x, y - shift))
        return None

    async def _focus(self, showing: Sequence[Found]) -> Element | None:
        focused = [each.node for each in showing if each.flags & Flag.FOCUSED]
        if showing and showing[0].kind == Kind.WINDOW:  # GTK's menus and lists take no focus
            focused = [each.node for each in showing if each.flags & Flag.SELECTED]
        elif not focused:
            bars = await gather(
                *(walk(each.node) for each in showing if each.kind == Kind.TOOL_BAR)
            )
            focused = [each.node for bar in bars for each in bar if each.flags & Flag.FOCUSED]
        return await self._control(focused[-1]) if focused else None

    async def _control(self, node: Node) -> Element | None:
        """The one that a node is part of, as a word is of its button, or a day of its date."""
        line = await lineage(node)
        kinds = [each.kind for each in line]
        if Kind.DOCUMENT_SPREADSHEET in kinds:
            await self._sheet_in(line[kinds.index(Kind.DOCUMENT_SPREADSHEET)].node)
            return Element(node.handle, "sheet")
        is_whole = kinds[0] in (Kind.ENTRY, Kind.PASSWORD_TEXT) and Kind.DATE_EDITOR not in kinds
        elements = await self._elements([node]) if is_whole else ()
        if not (elements and elements[0].is_field):
            elements = await self._elements(each.node for each in line[: _depth_of_control(kinds)])
        dates = (each for each in elements if each.role == "date")
        controls = (each for each in elements if each.role not in ("other", "label"))
        labels = (each for each in elements if each.role == "label")
        element = next(dates, None) or next(controls, None) or next(labels, None)
        element = element or await self._plain(line, elements)
        if element and element.role == "menuitem" and Kind.COMBO_BOX in kinds:
            return replace(element, role="option")
        if element and Kind.TOOL_BAR in kinds and Kind.DOCUMENT_WEB not in kinds:
            return replace(element, states=element.states | {"tool"})
        return element

    async def _sheet_in(self, document: Node) -> Sheet | None:
        """It is remembered as the one that the window showed last."""
        if sheet := await Sheet.of(document, self.describer):
            self.node.bus.memory["sheet", self.node] = sheet.table
        return sheet

    async def _plain(self, line: Sequence[Found], elements: Sequence[Element]) -> Element | None:
        return elements[0] if elements else None

    async def _elements(self, nodes: Iterable[Node]) -> tuple[Element, ...]:
        found = await gather(*map(self.describer.element, list(nodes)[:MOST_CONTROLS]))
        return tuple(filter(None, found))

    async def _texts(self, nodes: Iterable[Node]) -> tuple[str, ...]:
        texts = await gather(*map(flattened, list(dict.fromkeys(nodes))[:MOST_MESSAGES]))
        return tuple(filter(None, map(on_one_line, texts)))

    async def _box(self, node: Node) -> Edges:
        return self.describer.placed(Element(node.handle, "other"), await node.box()).box


def _depth_of_control(kinds: Sequence[int]) -> int:
    """How far up a control may be. It is never beyond its page."""
    return min(kinds.index(Kind.DOCUMENT_WEB) if Kind.DOCUMENT_WEB in kinds else len(kinds), 4)


def holds(box: Edges, x: int, y: int) -> bool:
    return box[0] <= x < box[2] and box[1] <= y < box[3]
