"""Browsers and pages draw their dialogs inside their own window, so only pixels can tell."""

from collections.abc import Sequence

import numpy as np

from deskq_worker.desktop.seeing.changes import Box, Frame, Mask, clusters, without

_SMALLEST = 160, 70
_WIDEST_SHARE = 0.7  # an address bar's suggestions are wider
_OFF_CENTRE_SHARE = 0.05
_DEPTH = 7  # pixels: a shadow or a fill reaches this far in, and a field's focus ring does not


def has_opened_dialog(old: Frame, new: Frame, animations: Sequence[Box]) -> bool:
    """Whether most of the screen was dimmed or replaced, or a panel now floats in its middle."""
    if old.shape != new.shape:
        return True
    changed = without(old != new, animations)
    if np.count_nonzero(changed) > changed.size / 2:
        return True
    return any(_is_panel(box, changed) for box in clusters(changed))


def _is_panel(box: Box, changed: Mask) -> bool:
    area, screen_width = changed[box.slices], changed.shape[1]
    height, width = area.shape
    if not (_SMALLEST[0] <= width <= _WIDEST_SHARE * screen_width and height >= _SMALLEST[1]):
        return False
    if abs(box.left + box.right - screen_width) / 2 > _OFF_CENTRE_SHARE * screen_width:
        return False
    # Away from the corners, which may be round. Text that has changed leaves gaps in every side.
    across, down = slice(width // 5, -width // 5), slice(height // 5, -height // 5)
    sides = area[_DEPTH, across], area[-_DEPTH, across], area[down, _DEPTH], area[down, -_DEPTH]
    return sum(bool(side.mean() > 0.9) for side in sides) >= 3
