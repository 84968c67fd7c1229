"""The worker's end of the reader."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

from deskq_worker.desktop.elements import Element, Page, Point, Survey


@dataclass(frozen=True)
class RemoteReader:
    read: Callable[..., Awaitable[Any]]

    async def page(self, in_full: bool = False) -> Page | None:
        return cast(Page | None, await self.read("page", in_full))

    async def element_at(self, point: Point) -> Element | None:
        return cast(Element | None, await self.read("element_at", point))

    async def again(self, handles: Sequence[str]) -> list[Element | None]:
        return cast(list[Element | None], await self.read("again", handles)) if handles else []

    async def options(self, select: str | None) -> list[Element]:
        return cast(list[Element], await self.read("options", select))

    async def text(self, with_fields: bool) -> str | None:
        return cast(str | None, await self.read("text", with_fields))

    async def survey(self, cells: Sequence[str] = ()) -> Survey | None:
        return cast(Survey | None, await self.read("survey", cells))

    async def named(self, role: str, label: str) -> list[Element]:
        return cast(list[Element], await self.read("named", role, label))

    async def default_button(self, field: str) -> Element | None:
        return cast(Element | None, await self.read("default_button", field))
