"""Sees each key of a secret to its place, and notes where it has come to show."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from deskq_worker.desktop.elements import Destination, Element, Unresponsive
from deskq_worker.desktop.protocol import OffLimits
from deskq_worker.desktop.secrecy.trust import Trust
from deskq_worker.desktop.secrecy.veil import Veil
from deskq_worker.desktop.seeing.changes import Box, visible
from deskq_worker.desktop.seeing.eyes import Eyes
from deskq_worker.desktop.seeing.watch import View
from deskq_worker.desktop.systems.portable import System

_ECHO_SECONDS = 0.5
_QUICK_ECHO_SECONDS = 0.1
_FRAME_SECONDS = 0.15  # the focus is slow to reach a frame that has a process of its own
_TALLEST_FIELD = 300


@dataclass
class Escort:
    """One for each text."""

    system: System
    eyes: Eyes
    trust: Trust
    veil: Veil
    catch_up: Callable[[], None]
    text: str = ""
    _last: Destination | None = None
    _before_blind: View | None = None
    _windows: object = None

    def __post_init__(self) -> None:
        self._places = self.veil.pieces.places_in(self.text)
        if not self._places:  # it comes in short parts, as a date does
            self._places = {n for n, key in enumerate(self.text) if key not in "\t\n"}

    def require_trusted(self) -> Destination | None:
        self.catch_up()
        destination = self._once_last_key_has_shown()
        if self.trust.has_foreign_frame(destination):
            time.sleep(_FRAME_SECONDS)
            destination = self.veil.read("destination")
        if not self.trust.is_boundless:
            self.trust.require(self.system.owner_of_focus(), destination)
        return destination

    def before_all(self) -> None:
        """For keys that go in at once."""
        if self._places:
            self.before(min(self._places))
        else:
            self.require_trusted()

    def before(self, position: int) -> None:
        if position not in self._places:
            self.finish()
            if not position:
                self.require_trusted()
            return
        self._last = self.require_trusted()
        if (field := _field_in(self._last)) is None:
            self._before_blind = self._before_blind or self.eyes.latest
        elif not _is_document(field):
            self.veil.fields.add(field.handle)
            if field.role != "password":
                self.veil.has_shown = True
                self.veil.unsighted.add(Box(*field.box))

    def finish(self) -> None:
        """After the secret's last key, and before any other changes the screen."""
        self._last = None
        if before := self._before_blind:
            self.catch_up()
            after = self.eyes.before_last_key()
            changes = visible(self.eyes.changes_since(before), before.frame, after.frame)
            self.veil.note_blind_echo(after.frame, changes)
            self._before_blind = None

    def _once_last_key_has_shown(self) -> Destination | None:
        """A page takes its keys after its browser has, and may answer one by moving the focus."""
        last, give_up_at = self._last, time.monotonic() + _ECHO_SECONDS
        if last and last.addresses and (field := _field_in(last)):
            # A field that has taken the key and kept the focus is still on the same page.
            after = self._once_changed(field)
            is_same_window = self.system.windows() == self._windows
            if after and "focused" in after.states and is_same_window and not last.frames:
                return replace(last, element=after)
        self._windows = self.system.windows()
        while True:
            now: Destination | None = self.veil.read("destination")
            if not (last and last.addresses and _field_in(last)):
                return now
            if now != last and _field_in(now):
                return now
            if time.monotonic() > give_up_at:
                if not (_field_in(now) or self.trust.is_boundless):
                    raise OffLimits("the focus left the field")
                return now
            time.sleep(0.003)

    def _once_changed(self, field: Element) -> Element | None:
        """One field is read in a tenth of the time of the whole destination."""
        give_up_at = time.monotonic() + _QUICK_ECHO_SECONDS
        with suppress(Unresponsive):
            while time.monotonic() < give_up_at:
                now: Element | None = self.veil.read("again", [field.handle])[0]
                if now is None or now.value != field.value:
                    return now
                time.sleep(0.002)
        return None


def _field_in(destination: Destination | None) -> Element | None:
    element = destination and destination.element
    return element if element and element.is_field else None


def _is_document(field: Element) -> bool:
    """It holds much else, so only the secret's own words are painted over in it."""
    return "prose" in field.states or field.box[3] - field.box[1] > _TALLEST_FIELD
