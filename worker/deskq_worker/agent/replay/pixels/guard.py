"""Whether a screen is the recipe's. Pixels are compared, and no score is given: a score cannot
tell John from Joan."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from deskq_worker.agent.replay.pixels.moves import Move
from deskq_worker.desktop.seeing.changes import Box, Frame, Mask, clusters, without

_FAINT = 16  # of 255 in any colour: the tail of a hover effect
_HOVER_SHADE = 48  # far less than the ink of a letter
_MOST_CARETS = 2  # the recipe's and the row's
_MOST_ACCEPTED = 0.3  # of the screen
_AIM = 40, 8
_MIX = np.uint64(0x9E3779B97F4A7C15)


class AcceptedDifferences:
    """A difference is in order if it lies in a free region, or if the very same one, with the
    same two colours at the same pixel, has been accepted before. So a typed value may differ
    from the recipe's when it appears, and from then on must stay as it is."""

    def __init__(self) -> None:
        self._known: NDArray[np.uint64] = np.empty(0, np.uint64)

    def add(self, expected: Frame, seen: Frame) -> None:
        places = np.flatnonzero(expected != seen) if expected.shape == seen.shape else ()
        if 0 < len(places) < _MOST_ACCEPTED * seen.size:
            new = _marks(expected, seen, np.asarray(places))
            self._known = np.sort(np.concatenate([self._known, new[~self._knows(new)]]))

    def unexcused(self, expected: Frame, seen: Frame, free: Iterable[Box]) -> list[Box]:
        if expected.shape != seen.shape:
            return [Box(0, 0, seen.shape[1], seen.shape[0])]
        different = without(expected != seen, free)
        places = np.flatnonzero(different)
        if places.size < _MOST_ACCEPTED * seen.size:
            is_known = self._knows(_marks(expected, seen, places))
            different.flat[places[is_known | _are_faint(expected, seen, places)]] = False
        return _apart_from_carets(different)

    def _knows(self, marks: NDArray[np.uint64]) -> Mask:
        if not self._known.size:
            return np.zeros(marks.shape, bool)
        known: Mask = self._known.take(self._known.searchsorted(marks), mode="clip") == marks
        return known


def differences_at_target(move: Move, seen: Frame, free: Iterable[Box]) -> list[Box]:
    """Here nothing but hover is excused. The target of keys is whatever they are about to change,
    which takes in the focus ring, and that of a text is its field."""
    expected = move.before.frame
    aims = [Box.at(pixel).padded(*_AIM) for pixel in move.aims]
    areas = aims or [box.padded(6) for box in move.echo]
    target = ~without(np.ones(seen.shape, bool), areas) if areas else expected != move.after.frame
    different = without(target & (expected != seen), free)
    places = np.flatnonzero(different)
    different.flat[places[_are_faint(expected, seen, places, _HOVER_SHADE)]] = False
    return _apart_from_carets(different)


def _marks(expected: Frame, seen: Frame, places: NDArray[np.intp]) -> NDArray[np.uint64]:
    colours = expected.flat[places].astype(np.uint64) << np.uint64(24) | seen.flat[places]
    marks: NDArray[np.uint64] = colours * _MIX + places.astype(np.uint64)
    return marks


def _are_faint(expected: Frame, seen: Frame, places: NDArray[np.intp], most: int = _FAINT) -> Mask:
    one, other = (frame.flat[places].view(np.uint8).astype(np.int16) for frame in (expected, seen))
    faint: Mask = abs(one - other).reshape(-1, 4).max(axis=1) < most
    return faint


def _apart_from_carets(different: Mask) -> list[Box]:
    boxes = list(clusters(different))
    strokes = [box for box in boxes if different[box.slices].any(axis=0).sum() <= 2]
    carets = [box for box in strokes if box.bottom - box.top <= 96]
    return [box for box in boxes if box not in carets] if len(carets) <= _MOST_CARETS else boxes
