"""Keeps a secret from being carried off by the clipboard, by a selection or by a drag."""

from contextlib import suppress
from dataclasses import dataclass

import pyperclip

from deskq_worker.desktop.protocol import Clicking, Dragging, Gesture, OffLimits
from deskq_worker.desktop.secrecy.veil import Veil
from deskq_worker.desktop.seeing.changes import Box, Pixel
from deskq_worker.desktop.systems.keys import shortcuts
from deskq_worker.desktop.systems.portable import Selection, System

_LONGEST = 200_000


@dataclass
class Copies:
    system: System
    veil: Veil

    def require_none(self, gesture: Gesture, start: Pixel | None) -> None:
        """Before any input, since there is no telling which would paste."""
        if self.destroy("CLIPBOARD"):
            raise OffLimits("the clipboard held a part of a secret, and has been emptied")
        # Only before input that uses it, as an application unselects what is taken from it.
        if _uses_selection(gesture) and self.destroy("PRIMARY"):
            raise OffLimits("a part of a secret was selected")
        is_on_secret = start and any(Box.at(start).padded(1).overlaps(b) for b in self.veil.boxes)
        if isinstance(gesture, Dragging) and is_on_secret:
            raise OffLimits("a secret cannot be dragged")

    def destroy(self, selection: Selection) -> bool:
        """Says whether it held any of a secret."""
        if is_telling := self.system.holds(selection) and self._is_telling(_text_of(selection)):
            self.system.empty(selection)
        return is_telling

    def _is_telling(self, text: str | None) -> bool:
        """One that has shown can be copied a character at a time."""
        if text is None or len(text) > _LONGEST:
            return self.veil.has_shown
        pieces, bare = self.veil.pieces, text.strip()
        is_part = bare and self.veil.has_shown and any(bare in value for value in pieces.values)
        return bool(is_part or pieces.spans_in(text))


def _uses_selection(gesture: Gesture) -> bool:
    is_middle = isinstance(gesture, Clicking) and gesture.button == "middle"
    is_insert = any("insert" in keys for keys in shortcuts(gesture.keys, "ctrl"))
    return is_middle or is_insert or isinstance(gesture, Dragging)


def _text_of(selection: Selection) -> str | None:
    with suppress(pyperclip.PyperclipException, UnicodeError, TypeError):
        _, paste = pyperclip.determine_clipboard()  # only some of them know of PRIMARY
        return str(paste(primary=True) if selection == "PRIMARY" else paste())
    return None
