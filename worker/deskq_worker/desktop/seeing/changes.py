"""Where two frames differ."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint32]
"""Rows of BGRX pixels."""
Mask = NDArray[np.bool_]
Pixel = tuple[int, int]

_GAP = 24  # changes that are further apart than this, in pixels, are separate things


@dataclass(frozen=True)
class Box:
    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def at(cls, pixel: Pixel) -> "Box":
        return cls(*pixel, *pixel)

    @property
    def area(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def edges(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.right, self.bottom

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(max(self.top, 0), self.bottom), slice(max(self.left, 0), self.right)

    @property
    def is_caret(self) -> bool:
        return self.right - self.left <= 4 and 8 <= self.bottom - self.top <= 96

    def padded(self, across: int, down: int | None = None) -> "Box":
        down = across if down is None else down
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def __or__(self, other: "Box") -> "Box":
        return Box(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )


def differences(
    old: Frame, new: Frame, ignoring: Iterable[Box] = (), within: Box | None = None, gap: int = _GAP
) -> list[Box]:
    if old is new:
        return []
    whole = Box(0, 0, new.shape[1], new.shape[0])
    if old.shape != new.shape:
        return [whole]
    different = without(old != new, ignoring)
    rows, columns = (within or whole).slices
    return list(clusters(different[rows, columns], columns.start, rows.start, gap))


def without(mask: Mask, boxes: Iterable[Box]) -> Mask:
    for box in boxes:
        mask[box.slices] = False
    return mask


def is_faint(old: Frame, new: Frame, box: Box) -> bool:
    """Whether a change is only a shade, such as the tail of a hover effect."""
    before, after = (frame[box.slices].copy().view(np.uint8) for frame in (old, new))
    return int((np.maximum(before, after) - np.minimum(before, after)).max()) < 16


def visible(changes: Iterable[Box], old: Frame, new: Frame) -> list[Box]:
    return [box for box in changes if not box.is_caret and not is_faint(old, new, box)]


def clusters(different: Mask, left: int = 0, top: int = 0, gap: int = _GAP) -> Iterator[Box]:
    """Cut along unchanged rows, then unchanged columns, until no cut is left."""
    for first_row, end_row in _runs(different.any(axis=1), gap):
        band = different[first_row:end_row]
        columns = _runs(band.any(axis=0), gap)
        for first, end in columns:
            if len(columns) == 1:
                yield Box(left + first, top + first_row, left + end, top + end_row)
            else:
                yield from clusters(band[:, first:end], left + first, top + first_row, gap)


def _runs(flags: NDArray[np.bool_] | np.bool_, gap: int) -> list[tuple[int, int]]:
    places = np.flatnonzero(flags)
    if not places.size:
        return []
    runs = np.split(places, np.flatnonzero(np.diff(places) > gap) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs]
