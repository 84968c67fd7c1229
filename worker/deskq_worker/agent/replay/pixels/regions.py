"""The regions of a screen in which a row may differ from the recipe."""

from collections.abc import Iterable, Sequence

from deskq_worker.agent.replay.pixels.alignment import Match
from deskq_worker.agent.replay.pixels.recipe import Recipe
from deskq_worker.agent.replay.pixels.ways import Way
from deskq_worker.desktop.seeing.changes import Box, Frame

CELL_PIXELS = 120  # by which a value may move when its field is left
_ROOM = 9, 3  # for one more digit, and for letters that are taller
_CONTROL = 110, 18
_HOVER = 300, 24
_LIST_GAP = 48
_MOST_AT_ONCE = 0.15  # of the screen
_MOST_IN_ALL = 0.7


def on_page(recipe: Recipe, number: int, matches: Sequence[Match]) -> list[tuple[Way, Match]]:
    """The recipe's and the row's ways that have left their mark on the screen after a stage."""
    first = recipe.page_of(number + 1).start
    return [
        (way, match)
        for match in matches
        if match.stage is not None and first - 1 <= match.stage <= number
        for way in (*recipe.stages[match.stage].ways, match.way)
    ]


def values_after(recipe: Recipe, number: int, matches: Sequence[Match]) -> list[Box]:
    return [box.padded(2) for way, _ in on_page(recipe, number, matches) for box in way.core.echo]


def choices_before(recipe: Recipe, number: int) -> list[Box]:
    """The controls that this page's earlier branches have set, each as it was checked then."""
    stages = [recipe.stages[each] for each in recipe.page_of(number) if each < number]
    ways = [way for stage in stages if stage.is_disputed for way in stage.ways]
    return [Box.at(place).padded(*_CONTROL) for way in ways for place in way.places[:1]]


def routes_after(recipe: Recipe, number: int, matches: Sequence[Match]) -> list[Box]:
    """Where the row has gone its own way, which leaves other choices, hover and focus rings."""

    def is_own(match: Match) -> bool:
        stage = recipe.stages[match.stage or 0]
        aims = [[move.aims for move in way.moves] for way in (match.way, stage.first)]
        is_open = stage.is_disputed or stage.opens_list or match.known_way is None
        return is_open or aims[0] != aims[1]

    ways = [way for way, match in on_page(recipe, number, matches) if is_own(match)]
    return [Box.at(place).padded(*_HOVER) for way in ways for place in way.places]


def widened(regions: Sequence[Box], more: Iterable[Box], frame: Frame) -> list[Box] | None:
    """None if that would hide too much, as on another page. What grows downwards is a list, and
    is given all the room below it."""
    wider, more = list(regions), list(more)
    if sum(box.area for box in more) > _MOST_AT_ONCE * frame.size:
        return None
    for box in more:
        box = box.padded(*_ROOM)
        for known in regions:
            reach = Box(known.left, known.top, known.right, known.bottom + _LIST_GAP)
            if reach.overlaps(box) and box.bottom > known.bottom + _LIST_GAP / 4:
                box = box | Box(known.left, box.top, known.right, len(frame))
        for known in [each for each in wider if (each | box).area <= each.area + box.area]:
            wider.remove(known)
            box |= known
        wider.append(box)
    return wider if sum(box.area for box in wider) <= _MOST_IN_ALL * frame.size else None
