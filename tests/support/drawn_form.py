"""A form that is drawn rather than run, for tests of replay's logic that take milliseconds."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from deskq_worker.desktop.elements import Element, NoReader, Page, Survey
from deskq_worker.desktop.protocol import (
    Clicking,
    Pressing,
    Reaction,
    Releasing,
    Sight,
    Snapshot,
    Typing,
)
from deskq_worker.desktop.seeing.changes import differences
from tests.support.fakes import FakeDesktop, screenshot

SIZE = 500, 500
LINES = {"name": 60, "town": 120, "date": 180, "urgent": 240, "paid": 300, "save": 420}
LONGEST = 12


def place_of(control):
    """On the grid."""
    return 240, LINES[control] * 1000 // SIZE[1]


def _control_at(point):
    return min(LINES, key=lambda name: abs(LINES[name] - point[1] * SIZE[1]))


class _Reader(NoReader):
    def __init__(self, form):
        self._form = form

    def _element(self, name):
        if self._form.saved or name is None:
            return None
        value = self._form.values.get(name)
        role = {str: "textbox", bool: "checkbox"}.get(type(value), "button")
        box = 100, LINES[name] - 17, 330, LINES[name] + 17
        states = {"checked"} if value is True else {"focused"} if name == self._form._focus else ()
        text = value if role == "textbox" else ""
        return Element(name, role, name, "", text, frozenset(states), box, SIZE)

    async def page(self, in_full=False):
        form = self._form
        controls = tuple(filter(None, map(self._element, form.values)))
        return Page(f"page {len(form.saved)}", focus=self._element(form._focus), controls=controls)

    async def element_at(self, point):
        return self._element(_control_at(point))

    async def again(self, handles):
        return list(map(self._element, handles))

    async def survey(self, cells=()):
        form, page = self._form, await self.page()
        texts = tuple(filter(None, ["Saved" * bool(form.saved), form.notice]))
        return Survey(page.handle, "Form", (0, 0, *SIZE), page.controls, texts=texts)

    async def named(self, role, label):
        return [each for each in [self._element(label)] if each]


class DrawnForm(FakeDesktop):
    def __init__(self):
        super().__init__()
        self.values = {"name": "", "town": "", "date": "", "urgent": False, "paid": False}
        self.saved, self.notice, self._focus, self._last_key = [], "", None, ()
        self.vain_waits = 0
        self.reader = _Reader(self)

    async def perform(self, gesture, guard):
        await super().perform(gesture, guard)
        self._last_key = ()
        if gesture.keys == ("cmd", "a"):
            self.values[self._focus] = ""  # the next key would replace it
        elif isinstance(gesture, Pressing):
            self._focus = "save"
        elif isinstance(gesture, Releasing):
            self.saved += [dict(self.values)] * gesture.is_click
        elif isinstance(gesture, Clicking):
            self._click(_control_at(gesture.points[0]))
        elif isinstance(gesture, Typing) and gesture.text == "\t":
            self._focus = list(LINES)[list(LINES).index(self._focus) + 1]
        elif isinstance(gesture, Typing) and gesture.text == "\n":
            self._click("save")
        elif isinstance(gesture, Typing):
            self._type(gesture.text[:-1])
            before = self._frame()
            self._type(gesture.text[-1])
            self._last_key = tuple(box.edges for box in differences(before, self._frame()))

    def _click(self, control):
        if control == "save":
            self.saved.append(dict(self.values))
        elif isinstance(self.values[control], bool):
            self.values[control] ^= True
        self._focus = control

    def _type(self, text):
        self.values[self._focus] = (self.values[self._focus] + text)[:LONGEST]

    def _frame(self):
        image = Image.new("RGB", SIZE, "green" if self.saved else "white")
        pen = ImageDraw.Draw(image)
        pen.text((20, 10), "Saved" if self.saved else self.notice, "black", font_size=14)
        for control, y in () if self.saved else LINES.items():
            value = self.values.get(control, "Save")
            right = 134 if isinstance(value, bool) else 330
            colour = "blue" if control == self._focus and right > 134 else "grey"
            pen.rectangle((100, y - 17, right, y + 17), "black" if value is True else None, colour)
            pen.text((108, y - 8), "" if isinstance(value, bool) else value, "black", font_size=14)
        return np.frombuffer(image.tobytes("raw", "BGRX"), np.uint32).reshape(SIZE) & 0xFFFFFF

    async def settle(self):
        return Reaction(True, 1, 1, Snapshot(self._frame(), (), self._last_key))

    async def look(self, width, awaited=None):
        reaction = await self.settle()
        self.vain_waits += bool(awaited and not awaited.has_come(reaction.snapshot))
        return Sight(replace(screenshot(width), snapshot=reaction.snapshot), reaction)


class SlowForm(DrawnForm):
    """Its first click shows nothing until the next action."""

    def __init__(self):
        super().__init__()
        self._first_frame = self._frame()

    async def settle(self):
        if self._focus == "name" and not self.values["name"]:
            return Reaction(False, 1, 1, Snapshot(self._first_frame, (), ()))
        return await super().settle()


class UnreadForm(DrawnForm):
    def __init__(self):
        super().__init__()
        self.reader = NoReader()
