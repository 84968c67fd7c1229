"""`fill_field`: makes a field hold a value, in the way that its kind needs."""

import sys
from dataclasses import dataclass, replace

from deskq_worker.agent.acting.choosing import Chooser
from deskq_worker.agent.acting.inputs import Inputs
from deskq_worker.agent.acting.writing import Writer, is_sheet
from deskq_worker.agent.checking.entry import Text, WatchedEntry
from deskq_worker.agent.checking.moments import Moment, iso_moment_in, spelt_as
from deskq_worker.agent.checking.numbers import amount_in, decimal_mark
from deskq_worker.agent.checking.polling import polled
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.text import quoted
from deskq_worker.agent.turn import Result
from deskq_worker.desktop.elements import Element, Page, Point, focus_of
from deskq_worker.desktop.protocol import Clicking, Guard, Impossible, PartlyPerformed, Typing

_MAY_HOLD_TEXT = "sheet", "label", "canvas", "other"
_PLAIN = "textbox", "password"
_AS_TEXT = Text("'", "'")
_CLICKS_AT_CELL = 2
_QUICK_SECONDS = 0.1
_FOCUS_SECONDS = 1.5


@dataclass(frozen=True)
class Filler:
    inputs: Inputs
    writer: Writer
    read_back: ReadBack
    secrets: Secrets

    async def fill(
        self, step: int, point: Point, written: str, target: Element | None, guard: Guard
    ) -> Result:
        Typing(text=written).require_typable()
        text, remarks = Text(await self.secrets.fill_in(written), written), list[str]()
        self.inputs.is_secret = text.is_secret
        if target and not (target.is_field or target.role in _MAY_HOLD_TEXT):
            raise Impossible(f"there is a {target.role} there, and no field")
        if target and target.role == "select":
            chooser = Chooser(self.inputs, self.secrets)
            remarks += await chooser.choose(text.real, point, target, guard)
            self.read_back.entries.caret = "over all"
            entry = await self.writer.read(step, text, target, is_sure=True)
        elif target and target.parts:
            entry = await self._set_date(step, text, target, guard)
        else:
            entry = await self._write(step, text, point, target, guard)
        self.read_back.entries.add(entry)
        if entry.state == "reformatted":
            remarks.append(f"It shows as {quoted(entry.record(self.secrets).found or '')}.")
        elif entry.state == "unread":
            remarks.append("The field cannot be read back, so look at it.")
        box = entry.field.box if entry.field else None
        return Result("done", "fill_field.", tuple(remarks), not remarks, acted=True, field=box)

    async def _write(
        self, step: int, text: Text, point: Point, target: Element | None, guard: Guard
    ) -> WatchedEntry:
        page = await self._enter(point, target, guard)
        if is_sheet(page):
            return await self._write_cell(step, text)
        field = focus_of(page)
        first = _in_its_spelling(text.real, field) if field else text.real
        entry = await self._type_over(step, text, page, first)
        if entry.state == "differs" and entry.field and entry.field.role == "textbox":
            if entry.field.value.casefold().startswith(text.real.casefold()):
                await self.inputs.tap("delete")  # what it has completed is selected
                return await self.writer.read(step, text, entry.field)
            if spelling := _respelt(text.real, entry.field):
                page = await self.read_back.focus.page()
                entry = await self._type_over(step, text, page, spelling)
        return entry

    async def _enter(self, point: Point, target: Element | None, guard: Guard) -> Page | None:
        """Click, and return the page once the field has the focus. None if it cannot be read."""
        focus, earlier = self.read_back.focus, self.read_back.focus.last_field
        await self.inputs.point(Clicking((point,)), target, guard)
        is_known = target and (target.is_field or target.role == "sheet")
        if not is_known:
            await self.inputs.desktop.pause(before_enter=False)
            page = await focus.page(in_full=True)
            if not (page and page.is_form):
                return None

        async def with_focus() -> Page | None:
            page = await focus.page()
            if not (page and (now := page.focus)):
                return None
            if target and is_known:
                is_it = now.handle == target.handle or now.role == target.role == "sheet"
                return page if is_it else None
            is_new = now.covers(point) or not (earlier and earlier.handle == now.handle)
            return page if now.is_field and is_new else None

        async def once_focused() -> Element | None:  # which is far quicker to ask than the page
            now = await focus.again(target) if target else None
            return now if now and "focused" in now.states else None

        is_plain = target and target.role in _PLAIN
        field = await polled(once_focused, _QUICK_SECONDS) if is_plain else None
        if field and self.inputs.foreseen and focus.last_page:  # which the recipe has just read
            return replace(focus.last_page, focus=field)
        if page := await polled(with_focus, _FOCUS_SECONDS):
            return page
        raise PartlyPerformed("it was clicked, but no field there took the focus")

    async def _type_over(self, step: int, text: Text, page: Page | None, keys: str) -> WatchedEntry:
        field = focus_of(page) if self.inputs.foreseen else None
        if field is None or field.value or field.role not in _PLAIN:
            await self.inputs.tap("cmd", "a")
        if page is None and sys.platform == "linux":
            await self.inputs.tap("ctrl", "/")  # which is how Tk selects all
        self.read_back.entries.caret = "over all"
        if keys:
            return await self.writer.write(step, text, page, Guard.NONE, keys)
        await self.inputs.tap("backspace")
        return await self.writer.read(step, text, page.focus) if page else WatchedEntry(step, text)

    async def _write_cell(self, step: int, text: Text) -> WatchedEntry:
        """As it would be typed. If the sheet makes something else of that, then as text."""
        entries = self.read_back.entries
        if text.real.startswith("=") and text.real in self.read_back.row_values:
            raise PartlyPerformed("the row's value would be run as a formula, so it was not typed")
        for keys in (text, _AS_TEXT + text) if text.real else (text,):
            editing = await self._open_cell()
            await self.inputs.tap("backspace")
            entry = await self._type_into_cell(step, text, editing, keys)
            entries.add(entry)
            if entry.field:
                await self.inputs.leave_and_return(entry.field)
            await entries.read_again()
            if entry.state != "differs" or keys != text:
                break
            await self.inputs.tap("ctrl", "z")  # with the number format that it has been given
        return entry

    async def _open_cell(self) -> Page:
        """Which cell has the cursor shows only now, and a sheet may move while its bars come up."""
        wanted = self.inputs.foreseen.target if self.inputs.foreseen else None
        for _ in range(_CLICKS_AT_CELL):
            await self.inputs.tap("space")  # which opens the cell without its old content
            editing = await polled(self._editing, _FOCUS_SECONDS)
            if not (editing and editing.focus):
                raise PartlyPerformed("the cell cannot be edited")
            if wanted is None or editing.focus.handle == wanted.handle:
                return editing
            await self.inputs.tap("esc")
            await self.inputs.desktop.settle()
            if cell := await self.read_back.focus.again(wanted):
                await self.inputs.perform(Clicking((cell.centre,)), Guard.NONE)
        raise PartlyPerformed("the click did not reach that cell, so nothing was typed")

    async def _type_into_cell(self, step: int, text: Text, page: Page, keys: Text) -> WatchedEntry:
        self.read_back.entries.caret = "over all"
        if not keys.real:
            return await self.writer.read(step, text, page.focus)
        entry = await self.writer.write(step, keys, page, Guard.NONE)
        if entry.field and entry.field.is_being_edited and _has_stray_space(entry.field, keys):
            await self.inputs.tap("cmd", "a")
            entry = await self.writer.write(step, keys, page, Guard.NONE)
        return replace(entry, typed=text, meant=text.real)

    async def _editing(self) -> Page | None:
        page = await self.read_back.focus.page()
        return page if page and page.focus and page.focus.role == "cell" else None

    async def _set_date(self, step: int, text: Text, field: Element, guard: Guard) -> WatchedEntry:
        moment = iso_moment_in(text.real)
        # From the right, since a part that is filled moves those after it.
        for part in field.parts[::-1] if moment or not text.real else field.parts[:1]:
            await self.inputs.point(Clicking((part.centre,)), field, guard)
            guard = Guard.NONE
            if keys := _for_part(moment, part, field) if moment else text.real:
                await self.inputs.perform(Typing.plain(keys), guard)
            else:
                await self.inputs.tap("backspace")
        self.read_back.entries.caret = "over all"
        return await self.writer.read(step, text, field, is_sure=True)


def _has_stray_space(cell: Element, keys: Text) -> bool:
    """A busy Calc may keep the one that opened the cell."""
    return cell.value != keys.real and cell.value.lstrip() == keys.real


def _in_its_spelling(text: str, field: Element) -> str:
    """Of a date, if the field says how it wants one. Any guess could swap day and month."""
    moment = iso_moment_in(text)
    day = moment.day if moment and not moment.clock else None
    return (day and spelt_as(day, f"{field.hint} {field.label}")) or text


def _respelt(text: str, field: Element) -> str | None:
    """Of an amount: with the locale's decimal mark, and as many places as the field has shown."""
    amount, shown = amount_in(text), amount_in(field.value)
    if amount is None or amount.unit:
        return None
    places = max(amount.places, shown.places if shown else 0)
    spelling = f"{amount.value:.{places}f}".replace(".", decimal_mark())
    return spelling if spelling != text else None


def _for_part(moment: Moment, part: Element, field: Element) -> str:
    is_by_halves = any(each.hint == "AM" for each in field.parts)
    of_day = {"yyyy": "%Y", "mm": "%m", "dd": "%d"}
    of_clock = {"HH": "%I" if is_by_halves else "%H", "MM": "%M"}
    if moment.day and part.hint in of_day:
        return moment.day.strftime(of_day[part.hint])
    if moment.clock and part.hint == "AM":
        return "AP"[moment.clock.hour >= 12]
    return moment.clock.strftime(of_clock.get(part.hint, "")) if moment.clock else ""
