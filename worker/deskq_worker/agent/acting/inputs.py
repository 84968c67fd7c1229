"""Clicks and keys, each checked first if it may send a form."""

import asyncio
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

from deskq_worker.agent.acting.evidence import Evidence
from deskq_worker.agent.checking import sending
from deskq_worker.agent.checking.polling import polled
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.checking.sending import Refused, Sends
from deskq_worker.agent.replay.elements.witness import Witness
from deskq_worker.agent.turn import Foreseen
from deskq_worker.desktop.elements import Element, Page, Point, focus_of
from deskq_worker.desktop.protocol import (
    Clicking,
    Desktop,
    Dragging,
    Gesture,
    Guard,
    NotPerformed,
    OffLimits,
    PartlyPerformed,
    Pressing,
    Releasing,
    Repeating,
)
from deskq_worker.desktop.systems.keys import ENTER_KEYS, shortcuts

_BLUR_SECONDS = 0.25
_TAB_SECONDS = 1.5
_HANDLER_SECONDS = 0.05  # for a handler that waits a moment, and for the tree to follow it
_KEEPS_ENTER = {"multiline", "open", "opens", "tool"}
_PLACING = "left", "right", "home", "end", "backspace", "delete", "f2"
_EDITING = "backspace", "delete", "insert", "up", "down", "pageup", "pagedown", "space"


@dataclass
class Inputs:
    desktop: Desktop
    read_back: ReadBack
    evidence: Evidence
    witness: Witness | None = None
    may_have_sent: bool = False
    """Since this was last reset."""
    has_acted: bool = False
    is_secret: bool = False
    """Whether the keys from now on enter a secret."""
    foreseen: Foreseen | None = None
    """What a recipe knows of the action that is under way."""

    async def perform(self, gesture: Gesture, guard: Guard) -> None:
        """With no check, for input that cannot send."""
        if self.witness:
            await self.witness.before_input()
        self.read_back.focus.note_input()
        if self.is_secret and not (gesture.points or isinstance(gesture, Releasing)):
            gesture = replace(gesture, is_secret=True, codes=self.read_back.boundary.secrets.codes)
        try:
            await self.desktop.perform(gesture, guard)
        except OffLimits as refusal:
            self.has_acted |= bool(refusal.typed)
            extent = "only the start was typed" if refusal.typed else "that was not done"
            raise Refused(f"{extent}. {self.read_back.boundary.refuse_secret(refusal)}") from None
        self.has_acted = True
        self.evidence.note_input(gesture)
        self.read_back.answers.note_input()

    async def point(self, gesture: Gesture, target: Element | None, guard: Guard) -> None:
        """Any use of the mouse."""
        async with self.witness.pointing(gesture, target) if self.witness else nullcontext():
            await self._point(gesture, target, guard)

    async def _point(self, gesture: Gesture, target: Element | None, guard: Guard) -> None:
        is_left = isinstance(gesture, Clicking) and gesture.button == "left"
        if not (is_left or isinstance(gesture, Dragging)):
            await self.perform(gesture, guard)
            return
        read_back, entries = self.read_back, self.read_back.entries
        for each in entries.watched:
            each.expects = None
        field, entry = read_back.focus.last_field, entries.at(read_back.focus.last_field)
        is_choice = field and entry and target and sending.is_suggestion(target, field, entry.meant)
        sends = Sends.NO if is_choice else sending.by_click(target)
        if sends:
            await self._send(gesture, sends if is_left else Sends.MAYBE, target, guard)
        else:
            await self.perform(gesture, guard)
        entries.caret = "over all" if getattr(gesture, "count", 1) == 3 else "unknown"
        if entry and is_choice:
            entry.expects = "choice"
        elif target and target.role != "option":
            read_back.focus.note_click(target)

    async def press(self, gesture: Gesture, page: Page | None, guard: Guard) -> None:
        """One shortcut, or several in turn."""
        times = gesture.times if isinstance(gesture, Repeating) else 1
        pressed = shortcuts(gesture.keys, "ctrl") * times
        if page is None or len(pressed) == 1:
            await self.key(gesture, pressed, page, guard, has_seen=guard is not Guard.ECHO)
            return
        for number, keys in enumerate(pressed):
            try:
                if number:
                    await self.desktop.pause(before_enter=keys[-1] in ENTER_KEYS)
                    await self.read_back.entries.read_again()
                    page, guard = await self.read_back.focus.page(), Guard.NONE
                await self.key(Gesture(keys=tuple(keys)), [keys], page, guard)
            except (NotPerformed, PartlyPerformed, Refused) as stop:
                if not number:
                    raise
                extent = f"after {number} of the {len(pressed)} keys"
                if isinstance(stop, Refused):
                    raise Refused(f"{extent}, {stop}") from None
                raise PartlyPerformed(f"{stop}, {extent}") from None

    async def key(
        self,
        gesture: Gesture,
        pressed: list[list[str]],
        page: Page | None,
        guard: Guard,
        has_seen: bool = False,
    ) -> None:
        """`has_seen` is whether it was decided on with the screen as it is now."""
        focus, last = focus_of(page), pressed[-1]
        sends = max(sending.by_keys(keys, focus) for keys in pressed)
        await self._expect_effect(last, focus, has_seen)
        async with self.witness.keying(last, focus) if self.witness else nullcontext():
            if sends:
                target = focus if last[-1] in (*ENTER_KEYS, "space") else None
                await self._send(gesture, sends, target, guard)
            else:
                await self.perform(gesture, guard)

    async def _expect_effect(self, keys: list[str], focus: Element | None, has_seen: bool) -> None:
        entries, key = self.read_back.entries, keys[-1]
        is_line = key in (*ENTER_KEYS, "tab") and focus and "multiline" in focus.states
        is_placing = key in _PLACING or (is_line and key != "tab")
        entries.caret = (
            "over all" if keys == ["ctrl", "a"] else "placed" if is_placing else "unknown"
        )
        if not (focus and (entry := entries.at(focus))):
            return
        is_character = len(key) == 1 and (key in "vxzy" or "ctrl" not in keys)
        if key in _EDITING or is_character or is_line:
            entry.expects = "edit"
        elif key in ENTER_KEYS and "open" in focus.states and focus.role != "cell" and has_seen:
            # To take the first of a list is no choice if the very text is further down.
            reader = self.read_back.reader
            options = await reader.options(focus.handle) or await reader.options(None)
            if all(option.label != entry.meant for option in options):
                entry.expects = "match"

    async def _send(
        self, gesture: Gesture, sends: Sends, target: Element | None, guard: Guard
    ) -> None:
        """A field may change when it is left, so none is left by the very input that sends."""
        read_back, entries = self.read_back, self.read_back.entries
        if sends is Sends.YES:
            await read_back.require_first_press(target)
        page = await read_back.clear_to_send(sends)
        is_filled = bool(entries.in_form)
        if isinstance(gesture, Clicking) and gesture.count > 1 and sends is Sends.YES and is_filled:
            raise Refused("a double click would send the form twice. Click once.")
        if field := self._to_leave_first(page, target):
            await self._require_current(gesture, guard)
            await self.leave_and_return(field)
            page, guard = await read_back.clear_to_send(sends), Guard.NONE
        counts = await self.evidence.before_sending(is_sure=sends is Sends.YES)
        entry = entries.at(focus := focus_of(page))
        # A sign-in's constants have been left in every earlier row.
        is_known = self.foreseen and self.foreseen.await_answer and not self.foreseen.may_store
        is_leaving = gesture == Clicking(gesture.points) and entry and entry.is_in_form
        if is_leaving and target and focus and not is_known:
            page = await self._click_once_left(gesture.points, target, focus, sends, guard)
        else:
            await self.perform(gesture, guard)
        self.may_have_sent = True
        self.evidence.has_sent |= counts
        is_owed = read_back.note_sent(sends, target, page)
        if is_owed and not (self.foreseen and self.foreseen.await_answer):
            await read_back.answers.await_first_answer()

    def _to_leave_first(self, page: Page | None, target: Element | None) -> Element | None:
        """A cell is interpreted when it is left, which saving does unseen. Enter does the same to
        a field of a form. But in a file chooser, Tab would complete the name."""
        entries = self.read_back.entries
        for field in (entry.field for entry in entries.watched):
            if field and field.is_being_edited:
                return field
        if not (page and page.has_default_button and target) or page.is_file_chooser:
            return None
        is_plain = target.role == "textbox" and not target.states & _KEEPS_ENTER
        entry = entries.at(target)
        return target if is_plain and entry and not entry.is_sent else None

    async def tap(self, *keys: str) -> None:
        """Within an action, keys that cannot send."""
        await self.perform(Gesture(keys=keys), Guard.NONE)

    async def _require_current(self, gesture: Gesture, guard: Guard) -> None:
        if guard is not Guard.NONE and (
            reason := await self.desktop.moved_on(gesture.points, guard)
        ):
            raise NotPerformed(reason)

    async def leave_and_return(self, field: Element) -> None:
        await self.tap("tab")
        has_left = await self._await_leaving(field, _TAB_SECONDS)
        await self.desktop.pause(before_enter=False)  # the value may have brought up a dialog
        if has_left:
            await self.tap("shift", "tab")
        is_back = partial(self._has_focus, field.handle)
        if field.role == "cell" or await polled(is_back, _TAB_SECONDS):
            return
        on_top = await self.read_back.reader.element_at(field.centre)
        if on_top and on_top.handle == field.handle:
            await self.perform(Clicking((field.centre,)), Guard.NONE)
        if not await polled(is_back, _TAB_SECONDS):
            raise PartlyPerformed("the field was left, to check its value, and lost the focus")

    async def _click_once_left(
        self, points: tuple[Point, ...], target: Element, focus: Element, sends: Sends, guard: Guard
    ) -> Page | None:
        """A field is left when the button goes down, and the click is made when it comes up. So
        there is time to read in between."""
        left, top, _, _ = target.box
        away = replace(target, box=(left - 4, top - 4, left - 4, top - 4)).centre
        await self.perform(Pressing(points, away=away), guard)
        try:
            await self._await_leaving(focus, _BLUR_SECONDS)
            page = await self.read_back.clear_to_send(sends)
        except (Refused, NotPerformed):
            await self.perform(Releasing(is_click=False), Guard.NONE)
            raise
        await self.perform(Releasing(), Guard.NONE)
        return page

    async def _await_leaving(self, field: Element, seconds: float) -> bool:
        async def has_left() -> bool:
            if field.role != "textbox" or "focused" not in field.states:  # a part of it may be
                return not await self._has_focus(field.handle)
            now = await self.read_back.focus.again(field)
            return not (now and "focused" in now.states)

        is_left = await polled(has_left, seconds)
        await asyncio.sleep(_HANDLER_SECONDS)
        return is_left

    async def _has_focus(self, handle: str) -> bool:
        focus = focus_of(await self.read_back.reader.page())
        return focus is not None and focus.handle == handle
