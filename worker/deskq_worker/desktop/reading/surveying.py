"""Reads a whole page or window for replay, and finds what is to be pressed by its name."""

from asyncio import gather
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from deskq_worker.desktop.elements import Edges, Element, Survey
from deskq_worker.desktop.reading.browsers import BrowserWindow, address_of
from deskq_worker.desktop.reading.captions import captioned
from deskq_worker.desktop.reading.describing import Describer
from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.sheets import Sheet
from deskq_worker.desktop.reading.texts import flattened, on_one_line
from deskq_worker.desktop.reading.trees import lineage, misplacement, walk
from deskq_worker.desktop.reading.vocabulary import OPTIONS, SETTABLE, Flag, Kind
from deskq_worker.desktop.reading.windows import Window

_MOST_NODES = 1_000
_LISTED_AT_EACH_END = 40
_MOST_CELLS_BESIDE = 30
_ALERTS = Kind.ALERT, Kind.NOTIFICATION, Kind.INFO_BAR
_PRESSED: dict[str, Sequence[Kind]] = {
    "button": [Kind.PUSH_BUTTON],
    "link": [Kind.LINK],
    "tab": [Kind.PAGE_TAB],
    "menu": [Kind.MENU],
    "menuitem": [Kind.MENU_ITEM, Kind.CHECK_MENU_ITEM, Kind.RADIO_MENU_ITEM],
    "option": OPTIONS,
    "label": [Kind.LABEL],
}


@dataclass(frozen=True)
class Surveyor:
    """Of any application."""

    window: Window

    async def survey(self, cells: Sequence[str]) -> Survey | None:
        window = self.window
        title, box = await gather(window.node.name(), self._box(window.node))
        survey = Survey(window.node.handle, on_one_line(title), box)
        focus = (await window.page(in_full=False)).focus
        if focus and focus.role in ("sheet", "cell"):  # its panels take long to walk through
            table = Node(window.node.bus, *focus.handle.split()[:2])
            found = await Sheet(table, window.describer).cells(cells)
            return replace(survey, controls=tuple(filter(None, found)))
        showing = await walk(window.node, not_into=[Kind.MENU_BAR, Kind.TOOL_BAR])

        def of_kind(*kinds: Kind) -> list[Node]:
            return [each.node for each in showing if each.kind in kinds]

        return replace(
            survey,
            controls=await self._controls(of_kind(*SETTABLE)),
            alerts=await _wholly(of_kind(*_ALERTS)),
            texts=await self._words(of_kind(Kind.LABEL, Kind.STATUS_BAR)),
        )

    async def named(self, role: str, label: str) -> list[Element]:
        nodes = await self._pressable(role)
        words = await gather(*(self._name(node, role) for node in nodes))
        fitting = [node for node, name in zip(nodes, words, strict=True) if name in (label, "")]
        found = await gather(*(self._as_pressed(node, role) for node in fitting))
        return [each for each in found if each and (each.label or each.id) == label]

    async def _as_pressed(self, node: Node, role: str) -> Element | None:
        element, name = await gather(self.window.describer.element(node), self._name(node, role))
        if not (element and element.role == role):
            return None
        return replace(await self._in_place(element), label=name, beside=await _beside(node))

    async def _pressable(self, role: str) -> list[Node]:
        windows = await gather(*map(walk, await self.window.app.children()))
        kinds = _PRESSED.get(role, [Kind.TABLE_CELL])
        return list(dict.fromkeys(each.node for each in chain(*windows) if each.kind in kinds))

    async def _name(self, node: Node, role: str) -> str:
        return on_one_line(await node.name())

    async def _controls(self, nodes: Sequence[Node]) -> tuple[Element, ...]:
        found = await gather(*map(self.window.describer.element, nodes))
        return tuple([await self._in_place(e) for e in found if e and e.role != "other"])

    async def _in_place(self, element: Element) -> Element:
        shift, (left, top, right, bottom) = await misplacement(self.window.node), element.box
        return replace(element, box=(left, top + shift, right, bottom + shift))

    async def _words(self, nodes: Iterable[Node]) -> tuple[str, ...]:
        return tuple(filter(None, await gather(*(self._name(node, "other") for node in nodes))))

    async def _box(self, node: Node) -> Edges:
        return self.window.describer.placed(Element("", "other"), await node.box()).box


@dataclass(frozen=True)
class BrowserSurveyor(Surveyor):
    window: BrowserWindow

    async def survey(self, cells: Sequence[str]) -> Survey | None:
        if not (documents := await self.window.documents()):
            return await self._prompt()
        page = documents[0]
        address, box, flags = await gather(address_of(page), self._box(page), page.flags())
        if Flag.BUSY in flags:  # and each question would slow it down
            return Survey(page.handle, address, box, is_loading=True)
        controls, tables, links, alerts, dialogs, prose = await gather(
            page.matches([*SETTABLE, Kind.LABEL], most=2 * _MOST_NODES),
            page.matches([Kind.TABLE]),
            page.matches([Kind.LINK], most=_MOST_NODES),
            page.matches(_ALERTS),
            page.matches([Kind.DIALOG], Flag.SHOWING),
            self._prose(page),
        )
        in_tables = await gather(
            *map(self._prose, tables), *(t.matches([Kind.LINK]) for t in tables)
        )
        apart = {*chain(*in_tables), *controls}
        listed = list(dict.fromkeys(chain(*in_tables[: len(tables)])))
        del listed[_LISTED_AT_EACH_END:-_LISTED_AT_EACH_END]
        elements, titles, *words = await gather(
            self._controls(controls),
            gather(*map(Node.name, dialogs)),
            _wholly(alerts),
            self._words([node for node in prose if node not in apart][:_MOST_NODES]),
            self._words(node for node in links if node not in apart),
            self._words(listed),
        )
        warnings, texts, linked, in_rows = words
        found = Survey(page.handle, address, box, elements, tuple(titles), warnings, texts)
        return replace(found, links=linked, listed=in_rows)

    async def _prompt(self) -> Survey | None:
        """What a page asks with confirm() hides the page."""
        if not (found := await self.window.node.matches([Kind.DIALOG, Kind.ALERT], Flag.SHOWING)):
            return None
        title, box = await gather(found[0].name(), self._box(self.window.node))
        texts = await self._words(await found[0].matches([Kind.LABEL, Kind.STATIC]))
        return Survey(found[0].handle, title, box, dialogs=(title,), texts=texts)

    async def _prose(self, root: Node) -> list[Node]:
        return await root.matches([Kind.STATIC] * self.window.has_leaves, interface="Text")

    async def _pressable(self, role: str) -> list[Node]:
        documents = await self.window.documents()
        if documents and role not in _PRESSED:
            return (await self._prose(documents[0]))[:_MOST_NODES]
        root = documents[0] if documents else self.window.node
        return await root.matches(_PRESSED[role], most=_MOST_NODES) if role in _PRESSED else []

    async def _name(self, node: Node, role: str) -> str:
        is_named = role in _PRESSED or self.window.has_leaves
        return on_one_line(await (node.name() if is_named else node.text()))

    async def _controls(self, nodes: Sequence[Node]) -> tuple[Element, ...]:
        return await captioned(nodes, self.window.describer)

    async def _in_place(self, element: Element) -> Element:
        return element


def surveyor_of(window: Window) -> Surveyor:
    return BrowserSurveyor(window) if isinstance(window, BrowserWindow) else Surveyor(window)


async def default_button(field: Node, describer: Describer) -> Element | None:
    for each in await lineage(field):
        if (await each.node.attributes()).get("tag") == "form":
            buttons = await each.node.matches([Kind.PUSH_BUTTON], Flag.IS_DEFAULT, most=1)
            return await describer.element(buttons[0]) if buttons else None
    return None


async def _wholly(nodes: Iterable[Node]) -> tuple[str, ...]:
    return tuple(filter(None, map(on_one_line, await gather(*map(flattened, nodes)))))


async def _beside(node: Node) -> tuple[str, ...]:
    line = await lineage(node)
    row = next((each.node for each in line if each.kind == Kind.TABLE_ROW), None)
    own, cells = {each.node for each in line}, await row.children() if row else []
    return await _wholly(cell for cell in cells[:_MOST_CELLS_BESIDE] if cell not in own)
