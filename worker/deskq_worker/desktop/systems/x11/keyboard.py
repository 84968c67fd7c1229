"""Exact typing under any layout: real keys first, then spare keys, and pasting as a last resort."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from Xlib import XK, X
from Xlib.ext.xtest import fake_input

from deskq_worker.desktop.protocol import Impossible, PartlyPerformed
from deskq_worker.desktop.systems.keys import HELD_KEYS, KEYS_IN_TEXT, X11_NAMES
from deskq_worker.desktop.systems.portable import STALLED, Pace
from deskq_worker.desktop.systems.x11.focus import Focus
from deskq_worker.desktop.systems.x11.keymap import Keymap
from deskq_worker.desktop.systems.x11.paste import offering

STALL_SECONDS = 10
# Typing keeps only this far ahead of the app, so that a cancel stops it on the screen too.
_CHARACTERS_AHEAD = 64
# A key that goes down within a millisecond of coming up looks like auto-repeat, which
# LibreOffice drops.
_SECONDS_BEFORE_REPEAT = 0.003


def _keysym(key: str) -> int:
    """Of a named key or a character."""
    key = KEYS_IN_TEXT.get(key, key)
    if key in X11_NAMES:
        return int(XK.string_to_keysym(X11_NAMES[key]))
    return ord(key) if ord(key) < 0x100 else 0x1000000 + ord(key)


class Keyboard:
    def __init__(self, display: Any, focus: Focus) -> None:
        self._display = display
        self._focus = focus
        self._keymap = Keymap(display)
        self._last_pressed = 0

    def type(self, text: str, pace: Pace) -> None:
        typed = 0
        with self._keymap.unlocked():
            while typed < len(text):
                # Catching up also makes it safe to rebind the spare keys.
                if not self._focus.caught_up(STALL_SECONDS, pace.may_go_on):
                    raise PartlyPerformed(STALLED)
                typed += self._type_some(text[typed:], typed, pace)

    def _type_some(self, text: str, start: int, pace: Pace) -> int:
        """`text` is what is left, from the position `start` on."""
        self._keymap.refresh()
        can_ping = self._focus.focus_that_answers_pings() is not None
        piece, borrowed = self._fitting(text[:_CHARACTERS_AHEAD] if can_ping else text)
        if not piece or not all(keysym in self._keymap.strokes for keysym in borrowed):
            # Without pings we cannot know when the app has read the keys that we would rebind.
            if not piece or not (can_ping or (not start and piece == text)):
                return self._paste_some(text, start, pace)
            self._keymap.bind(borrowed)
        for position, character in enumerate(piece, start):
            pace.before(position)
            self._tap(character)
        return len(piece)

    def _fitting(self, text: str) -> tuple[str, list[int]]:
        """The longest start of `text` that the spare keys suffice for, and what they must hold."""
        borrowed: list[int] = []
        for position, keysym in enumerate(map(_keysym, text)):
            if not self._keymap.is_own(keysym) and keysym not in borrowed:
                if len(borrowed) == self._keymap.room:
                    return text[:position], borrowed
                borrowed.append(keysym)
        return text, borrowed

    def _paste_some(self, text: str, start: int, pace: Pace) -> int:
        pace.before(start)
        # Enter and Tab stay keys: pasted, they would neither run a command nor change field.
        piece = re.split(r"[\n\t]", text[:10_000], maxsplit=1)[0]
        if not piece:
            self._tap(text[0])
            return 1
        self.paste(piece, pace.may_go_on)
        return len(piece)

    def paste(self, text: str, meanwhile: Callable[[], None]) -> None:
        self._keymap.refresh()
        with offering(self._display, text, STALL_SECONDS, meanwhile):
            self._tap("shift", "insert")

    def _tap(self, *keys: str) -> None:
        # Press and release leave together: a stall between them would set off auto-repeat.
        keycodes = self._keycodes(keys)
        self._part_from_last(keycodes[-1])
        self._send(X.KeyPress, keycodes)
        self._send(X.KeyRelease, keycodes[::-1])
        self._display.sync()

    @contextmanager
    def holding(self, keys: Sequence[str]) -> Iterator[None]:
        if not keys:
            yield
            return
        keysyms = [_keysym(key) for key in keys]
        with nullcontext() if "capslock" in keys else self._keymap.unlocked():
            self._keymap.refresh()
            if not all(keysym in self._keymap.strokes for keysym in keysyms):
                borrowed = [keysym for keysym in keysyms if not self._keymap.is_own(keysym)]
                if any(key in HELD_KEYS and _keysym(key) in borrowed for key in keys):
                    raise Impossible("this keyboard layout lacks that modifier")
                if len(borrowed) > self._keymap.room:
                    raise Impossible("this keyboard layout lacks the key, and has none to spare")
                self._focus.caught_up(1, lambda: None)
                self._keymap.bind(borrowed)
            *held, last = self._keycodes(keys)
            self._part_from_last(last)
            if keys[-1] in HELD_KEYS:
                held.append(last)
            try:
                self._send(X.KeyPress, held)
                if last not in held:
                    self._send(X.KeyPress, [last])
                    self._send(X.KeyRelease, [last])
                self._display.sync()
                yield
            finally:
                self._send(X.KeyRelease, held[::-1])
                self._display.sync()

    def _keycodes(self, keys: Sequence[str]) -> list[int]:
        """In the order of pressing, with Shift before any symbol that needs it."""
        keycodes = []
        for stroke in (self._keymap.strokes[_keysym(key)] for key in keys):
            if stroke.shifted:
                keycodes.append(self._keymap.strokes[XK.XK_Shift_L].keycode)
            keycodes.append(stroke.keycode)
        return list(dict.fromkeys(keycodes))

    def _send(self, event: int, keycodes: Iterable[int]) -> None:
        for keycode in keycodes:
            fake_input(self._display, event, keycode)

    def _part_from_last(self, keycode: int) -> None:
        if keycode == self._last_pressed:
            time.sleep(_SECONDS_BEFORE_REPEAT)
        self._last_pressed = keycode

    def release_everything(self) -> None:
        held = int.from_bytes(bytes(self._display.query_keymap()), "little")
        self._send(X.KeyRelease, (keycode for keycode in range(256) if held >> keycode & 1))
        self._display.sync()
