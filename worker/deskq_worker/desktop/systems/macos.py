"""macOS. Written from pyautogui's source and Apple's reference; not yet run there."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from deskq_worker.desktop.protocol import MouseButton
from deskq_worker.desktop.seeing.screen import Position
from deskq_worker.desktop.systems.keys import KEYS_IN_TEXT
from deskq_worker.desktop.systems.portable import Owner, Pace, System

_LINES_PER_NOTCH = 3
_BUTTONS = {"left": 0, "right": 1, "middle": 2, "back": 3, "forward": 4}


class MacOS(System):
    command_key = "win"

    def __init__(self, gui: Any, quartz: Any) -> None:
        super().__init__(gui)
        self._quartz = quartz
        self._is_dragging = False

    def key_name(self, key: str) -> str:
        ours = {"win": "command", "winright": "command", "altright": "optionright"}
        return ours.get(key) or super().key_name(key)

    def type(self, text: str, pace: Pace) -> None:
        quartz = self._quartz
        for position, character in enumerate(text):
            pace.before(position)
            if character in KEYS_IN_TEXT:
                self.gui.press(KEYS_IN_TEXT[character])
                continue
            units = len(character.encode("utf-16-le")) // 2
            for is_down in (True, False):
                event = quartz.CGEventCreateKeyboardEvent(None, 0, is_down)
                quartz.CGEventSetFlags(event, 0)  # no Caps Lock
                quartz.CGEventKeyboardSetUnicodeString(event, units, character)
                quartz.CGEventPost(quartz.kCGHIDEventTap, event)

    def click(self, button: MouseButton, count: int) -> None:
        # Two clicks are a double click only if the second says so, which pyautogui leaves out.
        side = button.title() if button in ("left", "right") else "Other"
        for nth in range(1, count + 1):
            for way in ("Down", "Up"):
                self._post_mouse(f"{side}Mouse{way}", self.pointer(), button, nth)

    def move(self, position: Position) -> None:
        if self._is_dragging:
            self._post_mouse("LeftMouseDragged", position, "left", 1)
        else:
            super().move(position)

    @contextmanager
    def dragging(self) -> Iterator[None]:
        with super().dragging():
            self._is_dragging = True
            try:
                yield
            finally:
                self._is_dragging = False

    def scroll(self, right: int, down: int) -> None:
        # In lines, and with positive meaning left.
        super().scroll(-right * _LINES_PER_NOTCH, down * _LINES_PER_NOTCH)

    def windows(self) -> Hashable:
        return tuple(window["kCGWindowNumber"] for window in self._from_front_to_back())

    def owner_of_focus(self) -> Owner:
        front: Any = next(iter(self._from_front_to_back()), {})
        return Owner(front.get("kCGWindowOwnerPID"), front.get("kCGWindowOwnerName", ""))

    def _from_front_to_back(self) -> list[Any]:
        quartz = self._quartz
        shown = quartz.CGWindowListCopyWindowInfo(quartz.kCGWindowListOptionOnScreenOnly, 0)
        return [window for window in shown if not window["kCGWindowLayer"]]

    def held_buttons(self) -> list[str]:
        is_down = self._quartz.CGEventSourceButtonState
        return [button for button in ("left", "right", "middle") if is_down(0, _BUTTONS[button])]

    def _post_mouse(self, kind: str, position: Position, button: MouseButton, nth: int) -> None:
        quartz = self._quartz
        event_type = getattr(quartz, f"kCGEvent{kind}")
        event = quartz.CGEventCreateMouseEvent(None, event_type, position, _BUTTONS[button])
        quartz.CGEventSetIntegerValueField(event, quartz.kCGMouseEventClickState, nth)
        quartz.CGEventPost(quartz.kCGHIDEventTap, event)
