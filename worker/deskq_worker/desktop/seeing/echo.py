"""Tells the echo of an input from anything more.

Typing adds letters, and a click or a Tab recolours borders and moves the caret. Whatever else
comes up or moves draws long straight edges where there were none, or wipes out text.
"""

from collections.abc import Sequence

import numpy as np

from deskq_worker.desktop.seeing.changes import Box, Frame, Mask, Pixel, clusters
from deskq_worker.desktop.seeing.ink import bounds, brightness, edges, run_starts, widened

_RING_PIXELS = 4  # a focus ring lies this close to the border that it marks
_TALLER_THAN_A_FIELD = 44
_WIDER_THAN_A_WORD = 90
_WIDER_THAN_A_HEADING = 300
_LETTERS_PIXELS = 32
_TEXT_STEP = 60
_WIPED_SHARE = 0.012  # of the screen: more than one line's old value
_CARET_HEIGHTS = range(9, 64)


def is_more_than_echo(old: Frame, new: Frame, changes: Sequence[Box]) -> bool:
    if not changes:
        return False
    area, is_changed = bounds(changes, 2 * _RING_PIXELS, new), np.zeros(new.shape, bool)
    for box in changes:
        is_changed[box.padded(1).slices] = True
    old, new, considered = old[area.slices], new[area.slices], is_changed[area.slices]
    before, after = edges(old), edges(new)
    if _has_new_lines(before, after, considered) or _has_new_lines(after, before, considered):
        return True
    wiped = edges(old, _TEXT_STEP)[0] & ~after[0] & considered
    wiped[:-1] &= wiped[1:]  # a stroke of a letter, and no ring's corner
    lines = [box for box in clusters(wiped) if box.right - box.left > 3 * _RING_PIXELS]
    return sum(box.area for box in lines) > _WIPED_SHARE * is_changed.size


def _has_new_lines(before: tuple[Mask, Mask], after: tuple[Mask, Mask], considered: Mask) -> bool:
    unmarked = considered & ~widened(before[0] | before[1], _RING_PIXELS)
    upright, level = after[0] & unmarked, after[1] & unmarked
    rows = np.flatnonzero(run_starts(level.T, _WIDER_THAN_A_WORD).any(axis=0))
    # One short line may be an underline, or the open side of a heading that has lit up.
    return bool(
        run_starts(upright, _TALLER_THAN_A_FIELD).any()
        or run_starts(level.T, _WIDER_THAN_A_HEADING).any()
        or (rows.size and np.ptp(rows) > _RING_PIXELS)
    )


def has_letters_at(caret: Box, old: Frame, new: Frame) -> bool:
    """Whether something has been written where it stood. No letter is as tall as the caret."""
    band = caret.padded(_LETTERS_PIXELS, 0)
    before, after = (edges(frame[band.slices])[0] for frame in (old, new))
    return bool((after & ~before & ~after.all(axis=0)).any())


def new_caret(old: Frame, new: Frame, changes: Sequence[Box]) -> Box | None:
    """A thin upright stroke that has been drawn, and stands apart from any other change."""
    for change in changes:
        area = bounds([change], 3, new)
        changed, grey = old[area.slices] != new[area.slices], brightness(new[area.slices])
        strokes = run_starts(changed & _is_thin(changed), _CARET_HEIGHTS.start)
        for y, x in np.argwhere(strokes[1:] & ~strokes[:-1])[:200] + np.array((1, 0)):
            width = 1 + int(changed[y, x + 1 : x + 2].sum())
            height = int(np.argmin(changed[y:, x]))
            around = changed[y - 1 : y + height + 1, max(x - 1, 0) : x + width + 1]
            beside = grey[y : y + max(height, 1), [x - 1, x + width]] - grey[y + 1, x]
            is_drawn = np.median(abs(beside), axis=0).min() >= _TEXT_STEP
            if height in _CARET_HEIGHTS and around.sum() == width * height and is_drawn:
                left, top = area.left + int(x), area.top + int(y)
                return Box(left, top, left + width, top + height)
    return None


def _is_thin(mask: Mask) -> Mask:
    thin = np.zeros(mask.shape, bool)
    thin[:, 1:-2] = ~mask[:, :-3] & ~mask[:, 3:]
    return thin


def share_a_field(frame: Frame, caret: Box, pixel: Pixel) -> bool:
    """Whether no border lies between them. The way runs just above the caret's line of text."""
    (x, y), above = pixel, max(caret.top - 1, 0)
    left, right = sorted((caret.left, x))
    top, bottom = sorted((above, y))
    is_on_line = caret.top - 10 <= y <= caret.bottom + 10
    way = [frame[above, left : right + 1], frame[top : bottom + 1, x][: 0 if is_on_line else None]]
    return bool(np.ptp(brightness(np.concatenate(way))) < _TEXT_STEP // 2)
