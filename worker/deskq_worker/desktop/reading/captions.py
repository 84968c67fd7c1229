"""Names a control that has no label, as a person would: by the words beside it or above it."""

from collections.abc import Sequence
from dataclasses import dataclass

from deskq_worker.desktop.elements import Edges

_FARTHEST_LEFT = 250
_FARTHEST_ABOVE = 30
_SLACK = 8


@dataclass(frozen=True)
class Caption:
    words: str
    box: Edges
    table: Edges | None = None
    """If it heads a column."""


def caption_of(box: Edges, captions: Sequence[Caption]) -> str:
    left, top, _, bottom = box
    x, y = left + _SLACK, (top + bottom) // 2
    found: list[tuple[int, int, str]] = []
    for each in (caption for caption in captions if caption.words):
        start, above, end, below = each.box
        if each.table:
            found += [(0, top - below, each.words)] * (
                start <= x < end and below <= y <= each.table[3]
            )
        elif above < bottom and top < below and -_SLACK <= left - end <= _FARTHEST_LEFT:
            found.append((1, left - end, each.words))
        elif start <= x < end and -_SLACK <= top - below <= _FARTHEST_ABOVE:
            found.append((2, top - below, each.words))
    return min(found)[2] if found else ""
