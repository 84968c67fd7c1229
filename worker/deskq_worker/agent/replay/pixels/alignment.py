"""Tells which stage of a recipe each of a row's ways is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from deskq_worker.agent.replay.pixels.recipe import Recipe, Stage
from deskq_worker.agent.replay.pixels.ways import Way, lead_to_one_page

# Pixels up or down, within which another way may be another answer to one question.
_NEIGHBOURHOOD = 130


@dataclass(frozen=True)
class Match:
    way: Way
    stage: int | None = None
    """None if the recipe has no such stage."""
    known_way: int | None = None
    """None if the stage has no such way."""


def align(recipe: Recipe, ways: Sequence[Way]) -> list[Match]:
    """Within a page, the order does not matter."""
    matches: list[Match] = []
    page = recipe.page_of(0)
    for way in ways:
        done = {match.stage for match in matches}
        previous = matches[-1].stage if matches else None
        open_stages = [number for number in page if number not in done]
        if previous is not None and previous + 1 in open_stages and recipe.is_pick(previous + 1):
            match = Match(way, previous + 1, 0)
        else:
            open_stages = [number for number in open_stages if not recipe.is_pick(number)]
            match = _agreeing(recipe, way, open_stages) or _rival(recipe, way, open_stages, ways)
        matches.append(match)
        if match.stage is not None and recipe.stages[match.stage].first.core.leaves_page:
            page = recipe.page_of(match.stage + 1)
    return matches


def _agreeing(recipe: Recipe, way: Way, numbers: Sequence[int]) -> Match | None:
    for number in numbers:
        for position, known in enumerate(recipe.stages[number].ways):
            if known.agrees_with(way):
                return Match(way, number, position)
    return None


def _rival(recipe: Recipe, way: Way, numbers: Sequence[int], ways: Sequence[Way]) -> Match:
    """The nearest stage that it could stand in for, and that no other of the row's ways fits
    better."""
    for number in sorted(numbers, key=lambda number: _distance(recipe.stages[number], way)):
        stage = recipe.stages[number]
        distance = _distance(stage, way)
        if distance >= _NEIGHBOURHOOD:
            break
        others = [each for each in ways if each is not way and not each.core.leaves_page]
        fits = (_distance(stage, w) < distance or _agreeing(recipe, w, [number]) for w in others)
        if not any(fits):
            return Match(way, number)
    return Match(way)


def _distance(stage: Stage, way: Way) -> float:
    known, core = stage.first.core, way.core
    if known.leaves_page and core.leaves_page and lead_to_one_page(known, core):
        return 0
    if known.leaves_page or core.leaves_page or known.echo or core.echo:
        return math.inf
    return min(each.distance_to(way) for each in stage.ways)
