"""What a screen that stands still can show of being unfinished."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from deskq_worker.desktop.seeing.changes import Box, Frame, Mask
from deskq_worker.desktop.seeing.ink import bounds, brightness

_ROWS_OF_A_FRAME = 8  # fewer than one line of text has
_TOOLBARS_SHARE = 0.2
_INK_STEP = 40
_MANY_EDGES = 1000  # a toolbar has more, and a button fewer
_EVERY_NTH_ROW = 7
_MOST_DOTS = 600


def is_blank(frame: Frame) -> bool:
    """Whether there is no text and no picture below where toolbars are."""
    body = frame[int(len(frame) * _TOOLBARS_SHARE) :]
    # A sample of the rows settles it for most screens.
    return all(
        (rows[1:] != rows[:-1]).any(axis=1).sum() <= _ROWS_OF_A_FRAME
        for rows in (body[::_EVERY_NTH_ROW], body)
    )


def has_faded(old: Frame, new: Frame, changes: Sequence[Box]) -> bool:
    """Whether much has been greyed out and nothing has come up, as while a file is saved."""
    if not changes:
        return False
    area = bounds(changes, 1, new).slices
    samples = (frame[area][::_EVERY_NTH_ROW] for frame in (old, new))
    before, after = (abs(np.diff(brightness(sample), axis=1)) for sample in samples)
    faded = np.count_nonzero((before >= _INK_STEP) & (after > 3) & (after < before * 0.6))
    is_alone = np.count_nonzero((after >= _INK_STEP) & (before <= 3)) < faded / 10
    return bool(faded * _EVERY_NTH_ROW > _MANY_EDGES and is_alone)


def has_new_ellipsis(old: Frame, new: Frame, changes: Sequence[Box]) -> bool:
    """As in "Saving…" and "Searching...". A menu has several, and means something else by them."""
    found = 0
    for change in changes:
        area = bounds([change], 12, new)
        before, after = old[area.slices], new[area.slices]
        for dots in _ellipses(after):
            found += bool((before[dots.slices] != after[dots.slices]).any())
    return found == 1


def _ellipses(frame: Frame) -> list[Box]:
    if min(frame.shape) < 24:
        return []
    steps = np.diff(brightness(frame), axis=1)
    rising, falling = steps >= _INK_STEP, steps <= -_INK_STEP
    ink = rising | falling
    # The last dot: ink with none above it, below it or after it.
    ends = ink[8:-4, :-10] & ~_any_in(ink, 6, 3)[:-7, :-8] & ~_any_in(ink, 10, 8)[2:-1, 3:]
    found: list[Box] = []
    for y, x in np.argwhere(ends)[:_MOST_DOTS] + np.array((8, 0)):
        inked_above = np.flatnonzero(ink[y - 7 : y - 3, max(x - 24, 0) : x].any(axis=0))
        if not inked_above.size:
            continue  # no word comes before it
        dots = Box(int(max(x - 24, 0) + inked_above[-1] + 1), int(y), int(x) + 3, int(y) + 1)
        counts = [_count(each[dots.slices][0]) for each in (rising, falling)]
        is_alone = not ink[y + 3 : y + 5, dots.left + 2 : dots.right].any()
        if min(counts) >= 3 and max(counts) <= 4 and is_alone:
            found += [] if any(map(dots.padded(4).overlaps, found)) else [dots]
    return found


def _any_in(mask: Mask, rows: int, columns: int) -> Mask:
    """For each place, whether the window of that size which starts there holds a set pixel."""
    down: Mask = sliding_window_view(mask, rows, axis=0).any(axis=-1)  # type: ignore[assignment]
    return sliding_window_view(down, columns, axis=1).any(axis=-1)  # type: ignore[return-value]


def _count(flags: Mask) -> int:
    return int(flags[0] + np.count_nonzero(flags[1:] & ~flags[:-1]))
