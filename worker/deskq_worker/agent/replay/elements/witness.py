"""Sees every input of a row, whether a model, a recipe or a person makes it, and notes what it
was aimed at. A press counts only once it has been performed."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from deskq_worker.agent.checking import sending
from deskq_worker.agent.checking.entry import Text, WatchedEntry
from deskq_worker.agent.checking.read_back import ReadBack
from deskq_worker.agent.replay.elements.trace import KEYS, Press, Visit
from deskq_worker.agent.replay.elements.views import Scene, View
from deskq_worker.desktop.elements import Element, focus_of
from deskq_worker.desktop.protocol import Clicking, Gesture, Scrolling
from deskq_worker.desktop.systems.keys import ENTER_KEYS, HELD_KEYS

_TOGGLES = "checkbox", "radio"
_MOVING = "left", "right", "up", "down", "home", "end", "pageup", "pagedown"


class Witness:
    def __init__(self, read_back: ReadBack) -> None:
        self._read_back, self._secrets = read_back, read_back.boundary.secrets
        self.visits: list[Visit] = []
        """Those that have ended."""
        self.typed_by_person: dict[str, Text] = {}
        self.cells: set[str] = set()
        self.is_blind = False
        """Whether any input went where nothing can be read."""
        self.is_spoilt = False
        """Whether any went to a page that was loading or silent, and so is not known."""
        self._now: Scene | None = None
        self._named: dict[tuple[str, str], list[Element]] = {}
        self._known: set[WatchedEntry] = set()
        self._begin_visit()

    def _begin_visit(self) -> None:
        self.arrival: Scene | None = None
        self.has_input = self.is_opaque = False
        self._touched: dict[str, None] = {}

    async def look(self) -> Scene | None:
        entries = [e for e in self._read_back.entries.all if e.field and e.typed.real == e.meant]
        fields = [(each.field, each.typed) for each in entries if each.field]
        cells = self.cells | {field.label for field, _ in fields if field.role == "cell"}
        survey = await self._read_back.reader.survey(sorted(cells))
        typed = {field.handle: text for field, text in fields} | self.typed_by_person
        self._now = now = Scene.of(survey, typed, self._secrets) if survey else None
        self._named = {}
        if now and self.arrival and self.has_input and now.page != self.arrival.page:
            self._end_visit(self.arrival, Press())  # the page has gone by itself
        if now and not self.has_input:
            earlier = self.arrival
            is_same = earlier and (earlier.page, earlier.view.place) == (now.page, now.view.place)
            view = now.view.remembering(earlier.view) if earlier and is_same else now.view
            self.arrival = replace(now, view=view)
        return now

    async def named(self, role: str, label: str) -> list[Element]:
        if (role, label) not in self._named:
            self._named[role, label] = await self._read_back.reader.named(role, label)
        return self._named[role, label]

    def let_time_pass(self) -> None:
        """What was read last no longer tells what the next input will meet."""
        self._now, self._named = None, {}

    async def before_input(self) -> None:
        if not self.has_input:
            now = self._now or await self.look()
            self.is_blind |= now is None
            self.is_spoilt |= bool(now and now.is_loading)
        self.has_input = True
        self._note_entries()
        self.let_time_pass()

    def touch(self, control: Element) -> None:
        self._note_entries()
        self._touched[control.handle] = None
        self.cells |= {control.label} if control.role == "cell" else set()

    def _note_entries(self) -> None:
        for entry in self._read_back.entries.all:
            if entry not in self._known and entry.field:
                self._touched[entry.field.handle] = None
            self._known.add(entry)

    @asynccontextmanager
    async def pointing(self, gesture: Gesture, target: Element | None) -> AsyncIterator[None]:
        is_plain = isinstance(gesture, Clicking) and gesture.button == "left" and not gesture.keys
        is_idle = isinstance(gesture, Scrolling) or type(gesture) is Gesture
        self.is_blind |= bool(target and target.role == "canvas")
        if is_idle or (target and is_plain and await self._only_sets(target)):
            yield
            return
        now = self._now or await self.look()
        press, field = Press(), await self._suggested_for(target)
        if isinstance(gesture, Clicking) and target and is_plain:
            press = replace(await self._press_of(target), clicks=gesture.count)
        async with self._pressing(_with_choice(now, field, press.label), press):
            yield

    @asynccontextmanager
    async def keying(self, keys: Sequence[str], focus: Element | None) -> AsyncIterator[None]:
        """`keys` are one shortcut."""
        key, is_open = keys[-1], focus is not None and "open" in focus.states
        is_enter = len(keys) == 1 and key in ENTER_KEYS
        is_press = bool(sending.by_keys(keys, focus)) or (key == "esc" and not is_open)
        if focus and is_enter and (focus.role == "select" or "multiline" in focus.states):
            is_press = False
        if not is_press:
            self._note_key(key, focus)
            yield
            return
        now, press = self._now or await self.look(), Press()
        if focus and is_enter and is_open:
            if any(o.label == focus.value for o in await self._read_back.reader.options(None)):
                press = Press("option", self._secrets.hide_in_reading(focus.value))
        elif focus and not focus.is_field and focus.role != "sheet" and len(keys) == 1:
            press = await self._press_of(focus) if key != "esc" else Press(KEYS, key)
        elif now:
            press = await self._shortcut("+".join(["enter"] if is_enter else keys), focus, now)
        async with self._pressing(now, press):
            yield

    def note_other(self) -> None:
        """Of an action that only a model can take, such as a plugin's call."""
        self.is_opaque = True

    def note_opening(self) -> None:
        if self.arrival:
            self._end_visit(self.arrival, Press())

    async def last_visit(self) -> Visit | None:
        now = await self.look()
        return self._visit(now, None) if now and self.arrival else None

    def _note_key(self, key: str, focus: Element | None) -> None:
        if focus is None or key in ("tab", *HELD_KEYS):
            return
        if focus.is_field or focus.role in _TOGGLES:
            self.touch(focus)
        elif focus.role in ("sheet", "button", "link"):
            self.is_opaque |= key not in (*_MOVING, *ENTER_KEYS, "f2", "esc")
        else:  # it may have selected another record in a list
            self.is_opaque = True

    async def _only_sets(self, target: Element) -> bool:
        if target.is_field or target.role in _TOGGLES:
            self.touch(target)
            return True
        if target.role == "label" and (now := self._now or await self.look()):
            slots = list(now.slots_of(target.label))
            for slot in slots:
                self.touch(now.elements[slot][0])
            return bool(slots)
        if target.role == "option":
            focus = self._read_back.focus
            owner = focus_of(await focus.page()) or focus.last_field
            return owner is not None and owner.role == "select"
        return target.role in ("sheet", "scrollbar")

    async def _suggested_for(self, target: Element | None) -> Element | None:
        if not (target and target.role in ("option", "other", "menuitem")):
            return None
        field = focus_of(await self._read_back.focus.page())
        return field if field and sending.is_suggestion(target, field, field.value) else None

    async def _press_of(self, target: Element) -> Press:
        label, hide = target.label or target.id, self._secrets.hide_in_reading
        if not target.label and target.role == "other":
            return Press("other")
        found = await self.named(target.role, label)
        same = (e for e in found if e.handle == target.handle or e.covers(target.centre))
        if "tool" in target.states or (it := next(same, None)) is None:
            return Press()
        twins = [each for each in found if each.beside == it.beside]
        return Press(it.role, hide(label), tuple(map(hide, it.beside)), len(twins), twins.index(it))

    async def _shortcut(self, keys: str, focus: Element | None, now: Scene) -> Press:
        """Most depend on where the focus is."""
        slot = next(now.slots_of(focus.handle), None) if focus else None
        if keys == "ctrl+s" or focus is None:
            return Press(KEYS, keys)
        if slot is None:
            return Press()
        button = keys == "enter" and await self._read_back.reader.default_button(focus.handle)
        if button and (press := await self._press_of(button)).role:
            return replace(press, clicks=0, focus=slot)
        return Press(KEYS, keys, focus=slot)

    @asynccontextmanager
    async def _pressing(self, now: Scene | None, press: Press) -> AsyncIterator[None]:
        yield
        self.let_time_pass()
        self.is_spoilt |= now is None
        if now and self.arrival:
            self._end_visit(now, press)

    def _end_visit(self, end: Scene, press: Press) -> None:
        self.visits.append(self._visit(end, press))
        self._begin_visit()

    def _visit(self, end: Scene, press: Press | None) -> Visit:
        assert self.arrival
        self._note_entries()
        settings = (slot for handle in self._touched for slot in end.slots_of(handle))
        slots = tuple(dict.fromkeys(settings))
        return Visit(self.arrival.view, end.view, slots, press, is_opaque=self.is_opaque)


def _with_choice(now: Scene | None, field: Element | None, choice: str) -> Scene | None:
    """However little was typed to find a suggestion, all of it will find it too."""
    if not (now and field and choice):
        return now
    slots = set(now.slots_of(field.handle))
    controls = (replace(c, typed=choice) if c.slot in slots else c for c in now.view.controls)
    view: View = replace(now.view, controls=tuple(controls))
    return replace(now, view=view)
