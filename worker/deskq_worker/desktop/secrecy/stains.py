"""The look of a secret on the screen, by which it is found where nothing can be read."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from deskq_worker.desktop.seeing.changes import Box, Frame, Mask
from deskq_worker.desktop.seeing.ink import edges

_LIKENESS = 0.7
_PART_PIXELS = 32
_PROBE_PIXELS = 24
_FEWEST_EDGES = 6
_MOST_COPIES = 200


@dataclass(frozen=True, eq=False)
class Stain:
    box: Box
    pixels: Frame

    @classmethod
    def of(cls, frame: Frame, box: Box) -> "Stain":
        box = Box(max(box.left, 0), max(box.top, 0), max(box.right, 0), max(box.bottom, 0))
        return cls(box, frame[box.slices].copy())

    @cached_property
    def _outline(self) -> Mask:
        """It stays when the text is selected, or its field loses the focus."""
        return edges(self.pixels)[0]

    def remains_in(self, frame: Frame) -> list[Box]:
        """Its own place, for as long as any part of it is still there."""
        if (here := frame[self.box.slices]).shape != self.pixels.shape:
            return []
        now, width = edges(here)[0], self.pixels.shape[1]
        parts = (np.s_[:, x : x + _PART_PIXELS] for x in range(0, width, _PART_PIXELS))
        return [self.box] * any(_is_like(self._outline[part], now[part]) for part in parts)

    def copies_in(self, frame: Frame) -> list[Box]:
        """Wherever it has moved to, or been repeated. Its busiest stretch is searched for."""
        height, width = self.pixels.shape
        if not height or width < _PROBE_PIXELS:
            return []
        windows = np.lib.stride_tricks.sliding_window_view(self._outline, _PROBE_PIXELS, axis=1)
        busy = windows[:, : max(width * 2 // 3 - _PROBE_PIXELS, 1)].sum(axis=2)  # before any caret
        y, x = map(int, np.unravel_index(busy.argmax(), busy.shape))
        if busy[y, x] < _FEWEST_EDGES:
            return []
        probe = re.escape(self.pixels[y, x : x + _PROBE_PIXELS].tobytes())
        copies = []
        for found in islice(re.finditer(probe, frame.tobytes()), _MOST_COPIES):
            row, column = divmod(found.start() // frame.itemsize, frame.shape[1])
            box = Box(column - x, row - y, column - x + width, row - y + height)
            there = frame[box.slices]
            if there.shape != self.pixels.shape or _is_like(self._outline, edges(there)[0]):
                copies.append(box)
        return copies


def _is_like(one: Mask, other: Mask) -> bool:
    shared, either = np.count_nonzero(one & other), np.count_nonzero(one | other)
    return bool(shared >= _FEWEST_EDGES and shared >= _LIKENESS * either)
