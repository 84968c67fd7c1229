"""Types one text or a few shortcuts, no faster than the app can place them, and stops before a
key can reach something unseen."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from deskq_worker.desktop.protocol import (
    Gesture,
    Impossible,
    OffLimits,
    PartlyPerformed,
    Repeating,
    Typing,
)
from deskq_worker.desktop.secrecy.escort import Escort
from deskq_worker.desktop.seeing.eyes import Eyes
from deskq_worker.desktop.systems.keys import ENTER_KEYS, shortcuts
from deskq_worker.desktop.systems.portable import STALLED, System

_COMMANDS = "\n\t"
_QUIET_BEFORE_COMMAND = 0.025  # more than one frame

# Codes, card numbers and keys are often typed into a row of boxes, each of which passes the focus
# on a moment after it is full. Keys that arrive sooner are lost.
_CODE = re.compile(
    r"(?<![^\n\t])(?=[^\n\t]*[\d]|[A-Z -]+(?![^\n\t]))[\w -]{2,34}(?![^\n\t])", re.ASCII
)
_WORD = re.compile(r"\b[A-Z][a-z]{2,} ")  # as in "Order 66", which is no code
_LONGEST_TEXT_WITH_CODES = 200
_QUIET_IN_CODE = 0.12
_QUIET_IN_LONG_NUMBER = 0.05
_LONG_NUMBER = re.compile(r"\d{7,}|[A-Z\d]{12,}")
_ONE_CHARACTER_PIXELS = 28


def codes_in(text: str) -> list[re.Match[str]]:
    found = _CODE.finditer(text) if len(text) <= _LONGEST_TEXT_WITH_CODES else ()
    return [code for code in found if not _WORD.search(code[0])]


@dataclass
class Keys:
    """What a text and a list of shortcuts share: the pause in which a dialog may come up."""

    system: System
    eyes: Eyes
    may_go_on: Callable[[], None]

    def press(self, gesture: Gesture, is_guarded: bool) -> None:
        times = gesture.times if isinstance(gesture, Repeating) else 1
        pressed = shortcuts(gesture.keys, self.system.command_key) * times
        self.system.note_windows()
        for number, keys in enumerate(pressed):
            try:
                if number:
                    self.may_go_on()
                if number and is_guarded:
                    self.make_sure_of_target(may_confirm=keys[-1] in ENTER_KEYS)
                self.eyes.note_key()
                with self.system.holding(keys):
                    pass
            except (Impossible, PartlyPerformed) as stop:
                if not number:
                    raise
                problem = f"{stop}, after {number} of the {len(pressed)} keys"
                raise PartlyPerformed(problem) from None

    def make_sure_of_target(self, *, may_confirm: bool, has_echo: bool = True) -> None:
        # Forms enable their default button a moment after the last key, and drop an earlier Enter.
        if may_confirm:
            self.eyes.settle_midway()
        self.catch_up()
        # A page reads its keys after its browser has, and some apps cannot be asked at all.
        if has_echo and not may_confirm:
            self.eyes.await_echo(_QUIET_BEFORE_COMMAND)
            self.catch_up()
        if intruder := self.eyes.what_has_come_up():
            raise PartlyPerformed(intruder)

    def catch_up(self) -> None:
        if not self.system.catch_up(self.may_go_on):
            raise PartlyPerformed(STALLED)


@dataclass
class Typist(Keys):
    escort: Escort | None = None

    def type(self, typing: Typing) -> None:
        text, codes = typing.text, codes_in(typing.text) if typing.may_be_boxes else ()
        self._text, self._typed, self._has_begun = text, 0, False
        self._codes = {place: code for code in codes for place in range(*code.span())}
        self._may_be_boxes, self._before_key = False, self.eyes.latest
        needs_last_key = self.eyes.keeps_snapshots and typing.needs_last_key
        self._last_key = len(text.rstrip()) - 1 if needs_last_key else -1
        self._before_last_key = self.eyes.latest
        self.system.note_windows()
        try:
            try:
                self.system.type(text, self)
            finally:
                if self.escort:
                    self.escort.finish()
            if self._last_key >= 0:
                self.catch_up()
                self.eyes.after_last_key(self._before_last_key)
        except PartlyPerformed as stop:
            if not (self._has_begun or isinstance(stop, OffLimits)):
                raise Impossible(str(stop)) from None
            stop.typed = self._typed
            raise

    def before(self, position: int) -> None:
        self._typed, text = position, self._text
        self.may_go_on()
        # A key that follows an Enter or a Tab may meet a dialog too, and a space presses a button.
        if position and any(key in _COMMANDS for key in text[position - 1 : position + 1]):
            is_last_enter = position == len(text.rstrip("\n"))
            has_echo = text[position] in _COMMANDS
            self.make_sure_of_target(may_confirm=is_last_enter, has_echo=has_echo)
        if code := self._codes.get(position):
            self._let_focus_pass(position, code)
        if position and position == self._last_key:
            self.catch_up()
            self._before_last_key = self.eyes.before_last_key()
        if self.escort:
            self.escort.before(position)
        self._typed, self._has_begun = position + 1, True
        self.eyes.note_key()

    def _let_focus_pass(self, position: int, code: re.Match[str]) -> None:
        """Go key by key for as long as each one changes more than its own place on the line."""
        if position == code.start():
            self._may_be_boxes = True
        elif self._may_be_boxes:
            self.catch_up()
            self.eyes.await_echo(_QUIET_IN_CODE)
            width = self.eyes.widest_line_changed_since(self._before_key)
            self._may_be_boxes = width > _ONE_CHARACTER_PIXELS
        elif _LONG_NUMBER.fullmatch(code[0]):  # its boxes hold several characters each
            self.eyes.await_echo(_QUIET_IN_LONG_NUMBER)
        self._before_key = self.eyes.latest
