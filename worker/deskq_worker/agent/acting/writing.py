"""Types a text field by field, and reads each before the key that leaves it or sends it."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from deskq_schemas.template import SECRET
from deskq_worker.agent.acting import results
from deskq_worker.agent.acting.inputs import Inputs
from deskq_worker.agent.checking.entry import Text, WatchedEntry, is_box, is_document, is_twin
from deskq_worker.agent.checking.polling import polled
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.checking.sending import Refused
from deskq_worker.agent.secrets import Secrets
from deskq_worker.agent.turn import Result
from deskq_worker.desktop.elements import Element, Page, focus_of
from deskq_worker.desktop.protocol import (
    Guard,
    Impossible,
    NotPerformed,
    PartlyPerformed,
    Pasting,
    Typing,
)

_KEYS = {"\t": "tab", "\n": "enter"}
_SPACE_PRESSES = "button", "checkbox", "radio"
_QUICK_ECHO_SECONDS = 0.1
_ECHO_SECONDS = 1.0
_LATE_ECHO_SECONDS = 2
_FOCUS_SECONDS = 0.3


def pieces_of(text: str, row_values: Collection[str]) -> list[str]:
    """Each Tab and Enter stands alone, unless it is part of one of the row's values."""
    whole = [value for value in row_values if _has_keys(value) and value.strip()]
    inner = "".join(f"{re.escape(each)}|" for each in sorted(whole, key=len, reverse=True))
    return re.findall(rf"(?:{inner}[^\t\n])+|[\t\n]", text)


def _has_keys(text: str) -> bool:
    return any(key in text for key in _KEYS)


def _is_editor(page: Page | None) -> bool:
    """Whether a plain text editor has the focus, in which Tab and Enter are just characters."""
    focus = focus_of(page) if page and not page.address else None
    return bool(focus and is_document(focus) and "prose" not in focus.states)


def _focused_field(page: Page | None) -> Element | None:
    focus = focus_of(page)
    return focus if focus and focus.is_field else None


def is_sheet(page: Page | None) -> bool:
    """There the first key opens a cell, which misses none of the rest."""
    return bool(page and page.focus and page.focus.role == "sheet")


@dataclass(frozen=True)
class Writer:
    inputs: Inputs
    read_back: ReadBack
    secrets: Secrets

    async def type(self, step: int, text: str, page: Page | None, guard: Guard) -> Result | None:
        """None if all of it went as planned."""
        self.secrets.require_known(text)
        Typing(text=text).require_typable()
        pieces, typed = pieces_of(text, self.read_back.row_values), 0
        is_blind = page is None or (page.focus and page.focus.role == "canvas")
        if is_blind and not any(len(piece) > 1 and _has_keys(piece) for piece in pieces):
            return await self._type_unread(step, text, pieces, guard)
        if _is_editor(page) and text.strip():
            pieces = [text]
        for number, piece in enumerate(pieces):
            try:
                if number:
                    page, guard = await self._after_pause(text[typed:]), Guard.NONE
                    if problem := self.read_back.new_differences():
                        return self._stopped(Result("failed", problem), step, text, typed)
                await self._piece(step, piece, page, guard)
            except Refused as refusal:
                return self._stopped(Result("refused", str(refusal)), step, text, typed)
            except (NotPerformed, Impossible, PartlyPerformed) as stop:
                if not number and not isinstance(stop, PartlyPerformed):
                    raise
                typed += self.secrets.as_written(piece, getattr(stop, "typed", None) or 0)
                return self._stopped(Result("failed", f"{stop}."), step, text, typed)
            typed += len(piece)
        return None

    async def _after_pause(self, rest: str) -> Page | None:
        page = await self.read_back.focus.page()
        is_line = page and page.focus and page.focus.states & {"multiline", "open"}
        may_send = rest.startswith("\n") and not (is_line and rest.strip("\n"))
        await self.inputs.desktop.pause(before_enter=may_send)
        await self.read_back.entries.read_again()
        return await self.read_back.focus.page()

    def _stopped(self, result: Result, step: int, text: str, typed: int) -> Result:
        self.owe(step, text[typed:])
        return results.partly_typed(result, text, typed) if typed else result

    def owe(self, step: int, text: str) -> None:
        """Of a text that was not typed, the row's values must still go in."""
        values, page = self.read_back.row_values, self.read_back.focus.last_page
        for piece in pieces_of(text, values):
            if page and piece in values:
                self.read_back.entries.owe(step, Text(piece, piece), page, None)

    async def _type_unread(
        self, step: int, text: str, pieces: list[str], guard: Guard
    ) -> Result | None:
        gesture, result = Typing(text=await self.secrets.fill_in(text)), None
        self.inputs.is_secret = bool(SECRET.search(text))
        try:
            await self.inputs.key(gesture, [["enter" if "\n" in text else "tab"]], None, guard)
        except PartlyPerformed as stop:
            if stop.typed is None:
                raise
            typed = self.secrets.as_written(text, stop.typed)
            result = results.partly_typed(Result("failed", f"{stop}."), text, typed)
            pieces = pieces_of(text[:typed], ())
        for piece in filter(str.strip, pieces):
            self.read_back.entries.add(WatchedEntry(step, Text(piece, piece)))
        return result

    async def _piece(self, step: int, piece: str, page: Page | None, guard: Guard) -> None:
        self.inputs.is_secret = bool(SECRET.search(piece))
        if piece in _KEYS or (piece == " " and not _focused_field(page)):
            keys, has_seen = [_KEYS.get(piece, "space")], guard not in (Guard.NONE, Guard.ECHO)
            await self.inputs.key(Typing(text=piece), [keys], page, guard, has_seen)
        else:
            text = Text(await self.secrets.fill_in(piece), piece)
            self.read_back.entries.add(await self.write(step, text, page, guard))

    async def write(
        self, step: int, text: Text, page: Page | None, guard: Guard, filling: str | None = None
    ) -> WatchedEntry:
        """Put a value where the focus is, and read it back. `filling` is a spelling of it."""
        keys = filling or text.real
        before = _focused_field(page)
        if page and not (before or is_sheet(page)) and len(keys) > 1 and keys[0] not in _KEYS:
            # The first key may bring a field up, which would miss those that come straight after.
            await self.inputs.perform(Typing(text=keys[0]), guard)
            keys, guard = keys[1:], Guard.NONE
            has_field = await polled(self._has_field, _FOCUS_SECONDS)
            if not has_field and " " in keys and page.focus and page.focus.role in _SPACE_PRESSES:
                self.read_back.entries.add(_lost(step, text, page))
                raise PartlyPerformed(f"a space would have pressed the {page.focus.role}")
            await self.inputs.desktop.pause(before_enter=False)
        field = self.read_back.focus.last_field if page else None
        gesture = (Pasting if _has_keys(keys) and not _is_editor(page) else Typing)(
            text=keys,
            may_be_boxes=not self.inputs.foreseen and (not field or is_box(field)),
            # A cell shows in the formula bar too, which only pixels tell.
            needs_last_key=not (filling and before and before.role != "cell"),
        )
        await self.inputs.perform(gesture, guard)
        return await self.read(step, text, before) if page else WatchedEntry(step, text)

    async def _has_field(self) -> bool:
        return bool(_focused_field(await self.read_back.focus.page()))

    async def read(
        self, step: int, text: Text, before: Element | None, is_sure: bool = False
    ) -> WatchedEntry:
        """`before` is the field that had the focus. With `is_sure`, no other is considered."""
        if entry := await self._read_alone(step, text, before):
            return entry

        async def is_right() -> bool:
            nonlocal entry
            page = await self.read_back.focus.page(in_full=entry is not None)
            field = page and await self._field_that_took(before, None if is_sure else page.focus)
            if page and field:
                known = before if before and before.handle == field.handle else None
                entry = self.read_back.entries.judged(step, text, page, known, field)
            elif page and entry and entry.field and text.real.startswith(entry.field.value):
                entry = None  # it went before the reading had caught up with the keys
            return bool(entry and (entry.state != "differs" or entry.is_searching))

        has_field = before or is_sheet(self.read_back.focus.last_page)
        has_echo = await polled(is_right, _ECHO_SECONDS if has_field else _FOCUS_SECONDS)
        if not has_echo and before and entry and entry.field and entry.field.value == before.value:
            await polled(is_right, _LATE_ECHO_SECONDS)  # a busy browser has yet to tell of any key
        if entry and entry.field and text.is_secret and not is_document(entry.field):
            self.secrets.note_echo(entry.field)
        if entry is None and before:  # it has gone, or lies under a dialog and will be back
            last_page = self.read_back.focus.last_page
            return WatchedEntry(
                step, text, last_page.handle if last_page else None, before, text.real
            )
        return entry or await self._nowhere(step, text)

    async def _read_alone(
        self, step: int, text: Text, before: Element | None
    ) -> WatchedEntry | None:
        """If a plain field has come to hold just that text, the page need not be read."""
        page, focus = self.read_back.focus.last_page, self.read_back.focus
        is_plain = before and before.role == "textbox" and not before.states & {"multiline", "tool"}
        if not (page and before and is_plain and before.value != text.real) or text.is_secret:
            return None

        async def holding_it() -> Element | None:
            now = await focus.again(before)
            return now if now and now.value == text.real else None

        field = await polled(holding_it, _QUICK_ECHO_SECONDS)
        return self.read_back.entries.judged(step, text, page, before, field) if field else None

    async def _field_that_took(
        self, before: Element | None, focus: Element | None
    ) -> Element | None:
        """The focus may have moved on since. Or it may have been read before it had arrived."""
        focus = focus if focus and focus.is_field else None
        if before is None or (focus and focus.handle == before.handle):
            return focus
        now = await self.read_back.focus.again(before)
        if now is None:
            return focus if focus and (focus.value or is_twin(focus, before)) else None
        return focus if now.value == before.value and focus and focus.value else now

    async def _nowhere(self, step: int, text: Text) -> WatchedEntry:
        """In a form, a text that reaches no field is lost. Elsewhere it may be a command."""
        page = await self.read_back.focus.page(in_full=True)
        is_in_list = page and page.focus and page.focus.role in ("option", "sheet")
        is_lost = page and page.is_form and len(text.real) > 1 and not is_in_list
        return _lost(step, text, page) if page and is_lost else WatchedEntry(step, text)


def _lost(step: int, text: Text, page: Page) -> WatchedEntry:
    return WatchedEntry(step, text, page.handle, meant=text.real, state="differs")
