"""Windows. Written from pyautogui's source and Microsoft's reference; not yet run there."""

import ctypes
import struct
from collections.abc import Hashable
from typing import Any

from deskq_worker.desktop.protocol import MouseButton, PartlyPerformed
from deskq_worker.desktop.systems.portable import Owner, Pace, System

_NOTCH = 120
_WHEEL, _SIDEWAYS_WHEEL, _SIDE_BUTTON_DOWN, _SIDE_BUTTON_UP = 0x800, 0x1000, 0x80, 0x100
_KEY_UP, _UNICODE = 2, 4
_SIDE_BUTTONS = {"back": 1, "forward": 2}
_BUTTON_KEYS = {"left": 1, "right": 2, "middle": 4}
_VIRTUAL_KEYS = {"\n": 0x0D, "\t": 0x09}
_VIRTUAL_SCREEN_METRICS = (76, 77, 78, 79)


class KeyInput(ctypes.Structure):
    """INPUT holding a KEYBDINPUT, padded to the size of the union's largest member."""

    class Key(ctypes.Structure):
        _fields_ = (
            ("virtual_key", ctypes.c_uint16),
            ("scan", ctypes.c_uint16),
            ("flags", ctypes.c_uint32),
            ("time", ctypes.c_uint32),
            ("extra", ctypes.c_size_t),
        )

    _fields_ = (("type", ctypes.c_uint32), ("key", Key), ("padding", ctypes.c_byte * 8))


class Windows(System):
    def __init__(self, gui: Any, user32: Any) -> None:
        super().__init__(gui)
        self._user32 = user32

    def type(self, text: str, pace: Pace) -> None:
        # Unicode packets go round the layout and Caps Lock.
        for typed, character in enumerate(text):
            pace.before(typed)
            if character in _VIRTUAL_KEYS:
                strokes = [(_VIRTUAL_KEYS[character], 0, 0)]
            else:
                units = struct.iter_unpack("<H", character.encode("utf-16-le"))
                strokes = [(0, unit, _UNICODE) for (unit,) in units]
            events = [
                KeyInput(1, KeyInput.Key(key, scan, flags | release))
                for key, scan, flags in strokes
                for release in (0, _KEY_UP)
            ]
            array = (KeyInput * len(events))(*events)
            if self._user32.SendInput(len(events), array, ctypes.sizeof(KeyInput)) != len(events):
                raise PartlyPerformed(f"Windows blocked the input after {typed} characters")

    def click(self, button: MouseButton, count: int) -> None:
        if button not in _SIDE_BUTTONS:
            super().click(button, count)
            return
        for event in (_SIDE_BUTTON_DOWN, _SIDE_BUTTON_UP) * count:
            self._user32.mouse_event(event, 0, 0, _SIDE_BUTTONS[button], 0)

    def scroll(self, right: int, down: int) -> None:
        # pyautogui's hscroll scrolls vertically here.
        for wheel, notches in ((_WHEEL, -down), (_SIDEWAYS_WHEEL, right)):
            if notches:
                self._user32.mouse_event(wheel, 0, 0, notches * _NOTCH, 0)

    def windows(self) -> Hashable:
        return int(self._user32.GetForegroundWindow())

    def owner_of_focus(self) -> Owner:
        process = ctypes.c_uint32()
        self._user32.GetWindowThreadProcessId(self.windows(), ctypes.byref(process))
        return Owner(process.value or None)

    def layout(self) -> Hashable:
        return tuple(map(self._user32.GetSystemMetrics, _VIRTUAL_SCREEN_METRICS))

    def held_buttons(self) -> list[str]:
        is_down = self._user32.GetAsyncKeyState
        return [button for button, key in _BUTTON_KEYS.items() if is_down(key) & 0x8000]
