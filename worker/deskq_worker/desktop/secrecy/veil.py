"""Paints over a job's secrets in each frame that leaves the desktop process."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from deskq_worker.desktop.elements import Sightings
from deskq_worker.desktop.secrecy.pieces import SHORTEST, Pieces
from deskq_worker.desktop.secrecy.stains import Stain
from deskq_worker.desktop.seeing.changes import Box, Frame, differences, visible

PAINT = 0x808080
_MARGIN = 2
_MOST_STAINS = 20

Read = Callable[..., Any]
"""Calls one of the reader's methods. None if nothing can be read."""


@dataclass
class Veil:
    read: Read
    grab: Callable[[], Frame]
    pieces: Pieces = field(default_factory=Pieces)
    fields: set[str] = field(default_factory=set)
    """Those that a secret was typed into. Whatever they hold may be a part of it."""
    plain_texts: set[str] = field(default_factory=set)
    """What else has been typed. A field that holds just one of these has been filled anew."""
    unsighted: set[Box] = field(default_factory=set)
    """The places of those fields, until every application has been read since."""
    has_shown: bool = False
    boxes: Sequence[Box] = ()
    """Those that were painted last."""
    _typed_blind: list[Stain] = field(default_factory=list)
    _sighted: list[Stain] = field(default_factory=list)
    _last: tuple[Frame, Frame] | None = None

    def add(self, values: Iterable[str]) -> None:
        self.pieces.add(values)
        self._last = None

    def note_blind_echo(self, frame: Frame, changes: Iterable[Box]) -> None:
        self._typed_blind += (Stain.of(frame, box.padded(1)) for box in changes)
        del self._typed_blind[:-_MOST_STAINS]
        self.has_shown, self._last = True, None

    def over(self, frame: Frame, animations: Iterable[Box] = ()) -> Frame:
        if not self.pieces.values:
            return frame
        if not (self._last and self._last[0] is frame):
            self._last = frame, self._painted(frame, self._find(frame, animations))
        return self._last[1]

    def _find(self, frame: Frame, animations: Iterable[Box]) -> list[Box]:
        wanted = self.pieces.spans_in, self.fields, self.plain_texts
        sightings: Sightings | None = self.read("sightings", *wanted)
        boxes = _traces(frame, self._typed_blind)
        unread = self._sighted if sightings is None or sightings.is_partial else []
        boxes += _traces(frame, unread)
        if sightings:
            self.pieces.add(value for value in sightings.values if len(value) >= SHORTEST)
            # A browser that is busy may still tell where a text was before it moved.
            boxes += (box for stain in self._sighted for box in stain.copies_in(frame))
            read = [Box(*edges) for edges in dict.fromkeys(sightings.boxes)]
            self._sighted = [*unread, *(Stain.of(frame, box) for box in read)][:_MOST_STAINS]
            boxes += read
        if sightings is None or sightings.is_partial:
            boxes += self.unsighted
        else:
            self.unsighted.clear()
        self.boxes, self.has_shown = boxes, self.has_shown or bool(boxes)
        if not self.has_shown:
            return boxes
        # Where the screen has moved on meanwhile, the reading says nothing of this frame.
        now = self.grab()
        return [*boxes, *visible(differences(frame, now, animations), frame, now)]

    @staticmethod
    def _painted(frame: Frame, boxes: Sequence[Box]) -> Frame:
        painted = frame.copy() if boxes else frame
        for box in boxes:
            if min(box.right, box.bottom) > 0:
                painted[box.padded(_MARGIN).slices] = PAINT
        return painted


def _traces(frame: Frame, stains: Iterable[Stain]) -> list[Box]:
    return [box for each in stains for box in (*each.remains_in(frame), *each.copies_in(frame))]
