"""A way is a move that does something, with the moves that only led up to it. One row tabs to a
field and another clicks it, so it is ways that rows are compared by."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

import numpy as np

from deskq_worker.agent.replay.pixels.moves import Move
from deskq_worker.desktop.seeing.changes import Box, Frame, Mask, Pixel
from deskq_worker.desktop.seeing.ink import edges

_CLEARING = ("ctrl+a", "backspace", "delete", "ctrl+a backspace", "ctrl+a delete", "home", "end")
_FIELD_REACH = 48  # from a click up or down to where its text shows, as in a search box
_LINE_REACH = 14
_POPUP_PIXELS = 44
_WORD_GAP = 14
_LINE_WEIGHT = 10
_STRONG_EDGE = 60


@dataclass(frozen=True, eq=False)
class Way:
    moves: tuple[Move, ...]

    @property
    def core(self) -> Move:
        return self.moves[-1]

    @property
    def places(self) -> list[Pixel]:
        return [move.place for move in self.moves if move.place and not move.keys]

    def agrees_with(self, other: "Way") -> bool:
        """Texts agree if they went to one place. What they say is for their readings to judge."""
        mine, theirs = self.core, other.core
        if mine.aims and mine.action == theirs.action and mine.effect == theirs.effect:
            return _look_alike(mine, theirs, mine.aims[0])
        if mine.text is not None and theirs.text is not None:
            if not (mine.echo or theirs.echo):  # it picks among choices, as in a select
                return mine.text == theirs.text and self.distance_to(other) < _LINE_REACH
            lines = 1 if mine.opens_list or theirs.opens_list else None
            return are_same_places(mine.echo[:lines], theirs.echo[:lines])
        if mine.aims and theirs.aims:
            return _are_same_gesture(mine, theirs)
        if mine.leaves_page and theirs.leaves_page:
            return lead_to_one_page(mine, theirs)
        if mine.keys or theirs.keys:
            return mine.keys == theirs.keys
        return (mine.tool, mine.action) == (theirs.tool, theirs.action)

    def distance_to(self, other: "Way") -> float:
        """Between the controls that they work. A form has one question on each line."""
        if not (self.places and other.places):
            return math.inf
        (x, y), (other_x, other_y) = self.places[0], other.places[0]
        return math.hypot((x - other_x) / _LINE_WEIGHT, y - other_y)


def ways_of(moves: Sequence[Move]) -> list[Way]:
    ways, start = [], 0
    for position in range(len(moves)):
        if not _leads_on(moves[position], moves[:position], moves[position + 1 :]):
            ways.append(Way(tuple(moves[start : position + 1])))
            start = position + 1
    return ways


def _leads_on(move: Move, earlier: Sequence[Move], later: Sequence[Move]) -> bool:
    if not later or move.text is not None or (earlier and earlier[-1].opens_list):
        return False
    following = next((each for each in later if each.keys not in _CLEARING), later[0])
    if move.keys in _CLEARING:
        return following.text is not None
    if move.keys:
        return set(move.keys.split()) <= {"tab", "shift+tab", "enter"} and not move.leaves_page
    if move.tool == "move_mouse":
        return True
    if not move.aims or move.tool in ("scroll", "drag"):
        return False
    x, y = move.aims[0]
    if following.text is not None and following.aims:
        return False  # it finds its field by itself
    if following.text is not None:
        lines = following.echo or following.changes
        return any(box.top - _FIELD_REACH <= y <= box.bottom + _LINE_REACH for box in lines)
    if following.keys == "enter":  # back into a field, to send the form from there
        fields = (box.padded(_LINE_REACH) for each in earlier for box in each.echo)
        return any(box.top <= y <= box.bottom and 0 <= x - box.left < 250 for box in fields)
    return _opens_popup_for(move, later[0])


@lru_cache(maxsize=32)
def _opens_popup_for(move: Move, following: Move) -> bool:
    """Whether the next click lands on what this one has opened, and closes it again."""
    for box in move.changes if following.aims and not following.leaves_page else ():
        is_clicked = box.overlaps(Box.at(following.aims[0]).padded(1))
        if box.bottom - box.top > _POPUP_PIXELS and is_clicked:
            closed, opened, at_last = (
                still.frame[box.slices] for still in (move.before, move.after, following.after)
            )
            return bool((closed != at_last).sum() < (closed != opened).sum() / 2)
    return False


def are_same_places(mine: Sequence[Box], theirs: Sequence[Box]) -> bool:
    """A spreadsheet shows every cell's text in its formula bar too, so all must be shared."""
    return bool(mine and theirs) and all(
        any(box.padded(8).overlaps(other) and _are_level(box, other) for other in others)
        for boxes, others in ((mine, theirs), (theirs, mine))
        for box in boxes
    )


def _are_level(one: Box, other: Box) -> bool:
    """The rows of a table touch, so it is not enough that they overlap."""
    pairs = (one, other), (other, one)
    return any(a.top - 2 <= (b.top + b.bottom) / 2 <= a.bottom + 2 for a, b in pairs)


@lru_cache(maxsize=16)  # it is asked again at each later step of the row
def lead_to_one_page(mine: Move, theirs: Move) -> bool:
    """Whether much of what one has wiped and written, the other has too. A rough measure will do
    in learning, as the guard is exact."""
    left, reached, other = (
        np.logical_or(*edges(still.frame)) for still in (mine.before, mine.after, theirs.after)
    )
    wiped, written = left & ~reached, reached & ~left
    has_wiped_too = (wiped & other).sum() <= wiped.sum() / 2
    return bool(has_wiped_too and (written & other).sum() >= written.sum() / 4)


@lru_cache(maxsize=128)
def _are_same_gesture(mine: Move, theirs: Move) -> bool:
    if mine.tool != theirs.tool or _options(mine) != _options(theirs):
        return False
    if mine.tool == "scroll":
        return True
    if mine.leaves_page or theirs.leaves_page:
        has_same_effect = mine.leaves_page == theirs.leaves_page and lead_to_one_page(mine, theirs)
    elif mine.effect and theirs.effect:
        has_same_effect = mine.effect.overlaps(theirs.effect)
    else:
        has_same_effect = mine.effect == theirs.effect
    pairs = zip_longest(mine.aims, theirs.aims, fillvalue=(0, 0))
    return (
        has_same_effect
        and all(_look_alike(mine, theirs, aim) for aim in mine.aims)
        and all(_on_one_thing(mine.before.frame, *pair) for pair in pairs)
    )


@lru_cache(maxsize=128)
def _look_alike(mine: Move, theirs: Move, aim: Pixel) -> bool:
    """One place can be a button in one row, and lie under an open list in another."""
    area = Box.at(aim).padded(24).slices
    one, other = (edges(move.before.frame[area], _STRONG_EDGE)[0] for move in (mine, theirs))
    return bool((one ^ other).sum() <= (one | other).sum() / 2)


def _options(move: Move) -> dict[str, object]:
    given = move.action.model_dump(exclude_none=True) if move.action else {}
    return {name: given[name] for name in given if name[-1] not in "xy" and name != "path"}


def _on_one_thing(frame: Frame, one: Pixel, other: Pixel) -> bool:
    """Whether no border lies between two points, and no gap that parts one text from another."""
    span = Box.at(one) | Box.at(other)
    if span.right - span.left > 300 or span.bottom - span.top > 40:
        return False
    around = Box(max(span.left - 24, 0), max(span.top - 8, 0), span.right + 24, span.bottom + 9)
    upright, level = edges(frame[around.slices])
    rows = slice(span.top - around.top + 1, span.bottom - around.top + 1)
    columns = slice(span.left - around.left + 1, span.right - around.left + 1)
    is_border = level[rows].all(axis=1).any() or upright[:, columns].all(axis=0).any()
    letters = upright & ~upright.all(axis=0)
    if is_border or _has_gap(letters.any(axis=1), rows, 3):
        return False
    return not _has_gap(letters.any(axis=0), columns, _WORD_GAP)


def _has_gap(inked: Mask | np.bool_, between: slice, least: int) -> bool:
    places = np.flatnonzero(inked)
    middles = ((places[1:] + places[:-1]) / 2)[np.diff(places) > least]
    return bool(((between.start <= middles) & (middles < between.stop)).any())
