"""The edges in a frame: of letters, of fields and of panels. A change of colour leaves them be."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from deskq_worker.desktop.seeing.changes import Box, Frame, Mask

_VISIBLE_STEP = 14  # of 255: less than a grid line on white, and more than a hover's shade


def brightness(frame: Frame) -> NDArray[np.int16]:
    blue, green, red = ((frame >> shift & 0xFF).astype(np.int16) for shift in (0, 8, 16))
    return (blue + 5 * green + 2 * red) >> 3


def edges(frame: Frame, step: int = _VISIBLE_STEP) -> tuple[Mask, Mask]:
    """The upright ones and the level ones."""
    grey = brightness(frame)
    upright, level = np.zeros(frame.shape, bool), np.zeros(frame.shape, bool)
    upright[:, 1:] = abs(grey[:, 1:] - grey[:, :-1]) >= step
    level[1:] = abs(grey[1:] - grey[:-1]) >= step
    return upright, level


def widened(mask: Mask, pixels: int) -> Mask:
    """By as much in every direction."""
    grown = mask.copy()
    for lines in (grown, grown.T):
        for _ in range(pixels):
            lines[1:] |= lines[:-1].copy()
            lines[:-1] |= lines[1:].copy()
    return grown


def run_starts(mask: Mask, length: int) -> Mask:
    """True where that many set pixels follow one another downwards."""
    covered = 1
    while covered < length:
        step = min(covered, length - covered)
        mask, covered = mask[step:] & mask[:-step], covered + step
    return mask


def bounds(boxes: Iterable[Box], padding: int, frame: Frame) -> Box:
    box, (height, width) = reduce(Box.__or__, boxes).padded(padding), frame.shape
    return Box(max(box.left, 0), max(box.top, 0), min(box.right, width), min(box.bottom, height))
