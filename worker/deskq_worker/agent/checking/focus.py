"""Which field the keys would go to."""

import math
import time
from contextlib import suppress
from dataclasses import replace

from deskq_worker.desktop.elements import Element, Page, Reader, Unresponsive

_FRESH_SECONDS = 0.1


class Focus:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.last_page: Page | None = None
        self.last_field: Element | None = None
        """The one that was last clicked, or seen with the focus."""
        # Apart, since a reading can lag behind a click.
        self._clicked_select: Element | None = None
        self._focused_select: Element | None = None
        self._read: Page | None = None
        self._read_at = -math.inf

    async def page(self, in_full: bool = False) -> Page | None:
        """While a list is open, the focus is said to be on its field, and not on an option or on
        a search box."""
        page = await self._reader.page(in_full)
        self._read = await self._with_owner(page) if page else None
        self._read_at = time.monotonic()
        return self._read

    async def _with_owner(self, page: Page) -> Page:
        self.last_page, focus = page, page.focus
        if owner := await self._owner_of_list(focus):
            self.last_field = owner
            return replace(page, focus=replace(owner, states=owner.states | {"open"}))
        if focus and focus.is_field:
            self.last_field = focus
            self._focused_select = focus if focus.role == "select" else self._focused_select
        return page

    async def page_between_actions(self) -> Page | None:
        """The last reading will do if it has just been made, and no input has followed it."""
        is_fresh = time.monotonic() - self._read_at < _FRESH_SECONDS
        return self._read if is_fresh else await self.page()

    def note_input(self) -> None:
        self._read_at = -math.inf

    def note_click(self, target: Element) -> None:
        self.last_field = target if target.is_field else None
        self._clicked_select = target if target.role == "select" else None
        self._focused_select = None

    async def again(self, element: Element) -> Element | None:
        with suppress(Unresponsive):
            return (await self._reader.again([element.handle]))[0]
        return None

    async def _owner_of_list(self, focus: Element | None) -> Element | None:
        for select in filter(None, (self._clicked_select, self._focused_select)):
            is_elsewhere = not (focus and focus.handle == select.handle)
            if is_elsewhere and (now := await self.again(select)) and "open" in now.states:
                return now
        is_in_list = focus and focus.role == "option"
        return await self.again(self.last_field) if is_in_list and self.last_field else None
