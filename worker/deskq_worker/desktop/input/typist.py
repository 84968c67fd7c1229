"""Types one text, and stops it before an Enter or a Tab can reach something unseen."""

import unicodedata
from collections.abc import Callable

from deskq_worker.desktop.protocol import Impossible, PartlyPerformed
from deskq_worker.desktop.seeing.eyes import Eyes
from deskq_worker.desktop.systems.portable import STALLED, System

_COMMANDS = "\n\t"
_QUIET_BEFORE_COMMAND = 0.025  # more than one frame


class Typist:
    def __init__(
        self, text: str, system: System, eyes: Eyes, may_go_on: Callable[[], None]
    ) -> None:
        self._text = text
        self._system = system
        self._eyes = eyes
        self.may_go_on = may_go_on
        self._typed = 0
        self._has_begun = False

    def type(self) -> None:
        for character in self._text:
            if unicodedata.category(character) in ("Cc", "Cs") and character not in _COMMANDS:
                raise Impossible(f"U+{ord(character):04X} is not text and cannot be typed")
        try:
            self._system.type(self._text, self)
        except PartlyPerformed as stop:
            if not self._has_begun:
                raise Impossible(str(stop)) from None
            stop.typed = self._typed
            raise

    def before(self, position: int) -> None:
        self._typed = position
        self.may_go_on()
        # A key that follows an Enter or a Tab may meet a dialog too, and a space presses a button.
        if position and any(key in _COMMANDS for key in self._text[position - 1 : position + 1]):
            self._make_sure_of_target(position)
        self._typed, self._has_begun = position + 1, True

    def _make_sure_of_target(self, position: int) -> None:
        # Forms enable their default button a moment after the last key, and drop an earlier Enter.
        if is_last_enter := position == len(self._text.rstrip("\n")):
            self._eyes.settle_midway()
        self._catch_up()
        # A page reads its keys after its browser has, and some apps cannot be asked at all.
        if self._text[position] in _COMMANDS and not is_last_enter:
            self._eyes.await_echo(_QUIET_BEFORE_COMMAND)
            self._catch_up()
        if intruder := self._eyes.what_has_come_up():
            raise PartlyPerformed(intruder)

    def _catch_up(self) -> None:
        if not self._system.catch_up(self.may_go_on):
            raise PartlyPerformed(STALLED)
