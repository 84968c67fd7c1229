"""The reader for any application on an accessibility bus."""

import asyncio
from asyncio import gather
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, groupby

from deskq_worker.desktop.elements import (
    Destination,
    Edges,
    Element,
    Page,
    Point,
    Sightings,
    Survey,
    Unresponsive,
)
from deskq_worker.desktop.reading.browsers import BrowserWindow
from deskq_worker.desktop.reading.bus import ROOT, Bus
from deskq_worker.desktop.reading.describing import Describer
from deskq_worker.desktop.reading.node import Node
from deskq_worker.desktop.reading.searching import Find, Search
from deskq_worker.desktop.reading.sheets import Sheet
from deskq_worker.desktop.reading.surveying import default_button, surveyor_of
from deskq_worker.desktop.reading.transcribing import Transcriber
from deskq_worker.desktop.reading.trees import identified
from deskq_worker.desktop.reading.vocabulary import BROWSERS, OPTIONS, Flag
from deskq_worker.desktop.reading.windows import Window
from deskq_worker.desktop.seeing.screen import locate

_REGISTRY = "org.a11y.atspi.Registry"
_ACTIVATION_POLLS = 50


class AtspiReader:
    def __init__(self, bus: Bus, area: Callable[[], Edges]) -> None:
        self.bus = bus
        self._area = area
        self._last_app: Node | None = None

    @property
    def _describer(self) -> Describer:
        return Describer(self._area())

    async def page(self, in_full: bool = False) -> Page | None:
        window = await self._active_window()
        return await window.page(in_full) if window else None

    async def element_at(self, point: Point) -> Element | None:
        left, top, right, bottom = self._area()
        x, y = locate(point, left, top, right - left, bottom - top)
        window = await self._active_window()
        return await window.element_at(x, y) if window else None

    async def again(self, handles: Sequence[str]) -> list[Element | None]:
        groups = groupby(map(str.split, handles), lambda parts: parts[:2])
        found = await gather(*(self._again(Node(self.bus, *at), list(each)) for at, each in groups))
        return list(chain.from_iterable(found))

    async def options(self, select: str | None) -> list[Element]:
        if select:
            nodes = await _options_in(Node(self.bus, *select.split()))
        else:
            nodes = await window.options() if (window := await self._active_window()) else []
        return list(filter(None, await gather(*map(self._describer.element, nodes))))

    async def text(self, with_fields: bool) -> str | None:
        if not (window := await self._active_window()):
            return None
        return await Transcriber(self._describer, with_fields).text_of(await window.showing())

    async def survey(self, cells: Sequence[str] = ()) -> Survey | None:
        window = await self._active_window()
        return await surveyor_of(window).survey(cells) if window else None

    async def named(self, role: str, label: str) -> list[Element]:
        window = await self._active_window()
        return await surveyor_of(window).named(role, label) if window else []

    async def default_button(self, field: str) -> Element | None:
        return await default_button(Node(self.bus, *field.split()[:2]), self._describer)

    async def destination(self) -> Destination | None:
        return await window.destination() if (window := await self._active_window()) else None

    async def sightings(
        self, find: Find, fields: Collection[str], harmless: Collection[str]
    ) -> Sightings:
        """In every window. `fields` are handles, and count unless they hold what is `harmless`."""
        search = Search(self._describer, find, fields, harmless)
        await gather(*map(search.through, await Node(self.bus, _REGISTRY, ROOT).children()))
        return Sightings(tuple(search.boxes), tuple(search.values), search.is_partial)

    async def _again(self, node: Node, handles: Sequence[list[str]]) -> list[Element | None]:
        """A cell's handle is that of its sheet, and then its address."""
        if all(len(parts) > 2 for parts in handles):
            return await Sheet(node, self._describer).cells([parts[2] for parts in handles])
        return [await self._describer.element(node)] * len(handles)

    async def _active_window(self) -> Window | None:
        """That of the first application to claim it, so that no other can hold the answer up."""
        if self._last_app and (window := await self._active_in(self._last_app)):
            return window
        apps = await Node(self.bus, _REGISTRY, ROOT).children()
        asking = [asyncio.ensure_future(self._active_in(app)) for app in apps]
        try:
            for answer in asyncio.as_completed(asking):
                if window := await answer:
                    self._last_app = window.app
                    return window
            return None
        finally:
            for each in asking:
                each.cancel()

    async def _active_in(self, app: Node) -> Window | None:
        with suppress(Unresponsive):
            toolkit, windows = await gather(app.get("Application", "ToolkitName"), app.children())
            if toolkit == "Chromium":
                await self.bus.remembered(("listened to", app), partial(self._listen_to, windows))
            for found in reversed(await gather(*map(identified, windows))):
                if Flag.ACTIVE | Flag.SHOWING not in found.flags:
                    continue
                if toolkit in BROWSERS:
                    return BrowserWindow(found.node, app, self._describer, toolkit == "Chromium")
                return Window(found.node, app, self._describer)
        return None

    async def _listen_to(self, windows: Sequence[Node]) -> None:
        """Chromium tells which window is active only once somebody listens for that. Nobody does
        before it is needed, since a listener has LibreOffice report every widget that it makes."""
        registry = Node(self.bus, _REGISTRY, "/org/a11y/atspi/registry")
        await registry.call("Registry.RegisterEvent", "sass", "window:activate", [], "")
        for _ in range(_ACTIVATION_POLLS):
            if any(Flag.ACTIVE in flags for flags in await gather(*map(Node.flags, windows))):
                return
            await asyncio.sleep(0.01)


async def _options_in(node: Node) -> list[Node]:
    found = await identified(node)
    if found.kind in OPTIONS:
        return [node] if found.flags & Flag.ENABLED else []
    return [
        each for part in await gather(*map(_options_in, await node.children())) for each in part
    ]
