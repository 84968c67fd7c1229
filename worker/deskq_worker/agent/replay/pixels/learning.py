"""Makes a recipe of a completed row, or works one more row into it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from deskq_schemas.usage import Usage
from deskq_worker.agent.replay.pixels import regions
from deskq_worker.agent.replay.pixels.alignment import Match, align
from deskq_worker.agent.replay.pixels.guard import AcceptedDifferences
from deskq_worker.agent.replay.pixels.moves import Move
from deskq_worker.agent.replay.pixels.recipe import NOTHING, Recipe, Stage
from deskq_worker.agent.replay.pixels.ways import Way, ways_of
from deskq_worker.agent.replay.reporting import with_spending
from deskq_worker.agent.replay.texts import readings, written
from deskq_worker.desktop.seeing.changes import Box

STRIKES_TO_AUDIT = 5
STRIKES_TO_START_ANEW = 2 * STRIKES_TO_AUDIT
MOST_ROWS = 100
_MOST_WAYS = 32


@dataclass(frozen=True)
class Lesson:
    """What a completed row has to teach."""

    row: dict[str, str]
    task_words: str
    moves: Sequence[Move]
    usage: Usage
    was_replayed: bool = False
    has_missed: bool = False
    overlooked: Mapping[int, Sequence[Box]] = field(default_factory=dict)
    """By stage: the differences after it, which the model saw and went on regardless."""


def learn(recipe: Recipe | None, lesson: Lesson) -> Recipe:
    """`recipe` is used up."""
    ways = ways_of(lesson.moves)
    spent = recipe.spendings if recipe else ()
    spent = spent if lesson.was_replayed else with_spending(spent, lesson.usage)
    if recipe is None:
        stages = [_new_stage(way, lesson, earlier_rows=0) for way in ways]
        return Recipe([lesson.row], stages, ways[0].moves[0].before, spendings=spent)
    matches = align(recipe, ways)
    if problem := _irregularity(recipe, matches, lesson):
        strikes = recipe.strikes + (1 if lesson.was_replayed else STRIKES_TO_AUDIT)
        # A first row that has no second to vouch for it may itself be the odd one.
        if not lesson.was_replayed and (strikes >= STRIKES_TO_START_ANEW or len(recipe.rows) == 1):
            return replace(learn(None, lesson), problem=problem)
        return replace(recipe, strikes=strikes, problem=problem)
    _widen(recipe, matches, lesson)
    if len(recipe.rows) < MOST_ROWS:
        _note_ways(recipe, matches, lesson)
    return replace(recipe, strikes=0, problem=None, spendings=spent)


def _irregularity(recipe: Recipe, matches: Sequence[Match], lesson: Lesson) -> str | None:
    done = {match.stage for match in matches}
    needed = (number for number, stage in enumerate(recipe.stages) if not stage.is_optional)
    left_out = [number for number in needed if number not in done]
    if any(recipe.stages[number].first.core.leaves_page for number in left_out):
        return "Rows have gone through different pages."
    if any(match.stage is None and match.way.core.leaves_page for match in matches):
        return "Some rows have met a page or a dialog that others have not."
    has_other_text = any(match.stage is None and match.way.core.text for match in matches)
    if has_other_text and any(recipe.stages[number].first.core.text for number in left_out):
        return "Rows have typed in different places."
    surprises = len(left_out) + sum(_is_surprise(recipe, match, lesson) for match in matches)
    if surprises and lesson.has_missed:
        return "Rows have met screens that called for other steps."
    if surprises > max(2, len(recipe.stages) / 2) and recipe.is_ready:
        return "Rows have had few steps in common."
    return None


def _is_surprise(recipe: Recipe, match: Match, lesson: Lesson) -> bool:
    if match.stage is None:
        return True
    return match.known_way is None and recipe.plan(match.stage, lesson.row) is not None


def _new_stage(way: Way, lesson: Lesson, earlier_rows: int) -> Stage:
    text = way.core.text if way.core.echo else None
    found = readings(text, lesson.row, lesson.task_words) if text else []
    return Stage([way], [*[NOTHING] * earlier_rows, 0], found)


def _note_ways(recipe: Recipe, matches: Sequence[Match], lesson: Lesson) -> None:
    stages, earlier_rows = list(recipe.stages), len(recipe.rows)
    if any(m.known_way is None and len(stages[m.stage or 0].ways) == _MOST_WAYS for m in matches):
        return
    position = 0
    for match in matches:
        if match.stage is None:
            stage = _new_stage(match.way, lesson, earlier_rows)
            recipe.stages.insert(position, stage)
        else:
            stage, text = stages[match.stage], match.way.core.text
            if match.known_way is None:
                stage.ways.append(match.way)
            stage.taken.append(len(stage.ways) - 1 if match.known_way is None else match.known_way)
            stage.readings = [each for each in stage.readings if written(each, lesson.row) == text]
        position = recipe.stages.index(stage) + 1
    recipe.rows.append(lesson.row)
    for stage in recipe.stages:
        stage.taken += [NOTHING] * (len(recipe.rows) - len(stage.taken))


def _widen(recipe: Recipe, matches: Sequence[Match], lesson: Lesson) -> None:
    found = lesson.overlooked if lesson.was_replayed else _compared(recipe, matches)
    for number, boxes in found.items():
        if number < len(recipe.stages):
            owner = recipe.stages[number] if number >= 0 else recipe
            owner.varies = regions.widened(owner.varies, boxes, recipe.start.frame) or owner.varies


def _compared(recipe: Recipe, matches: Sequence[Match]) -> dict[int, list[Box]]:
    """Where a row that the model did differs, apart from its values and its route."""
    accepted, first = AcceptedDifferences(), matches[0].way.moves[0].before
    found = {-1: accepted.unexcused(recipe.start.frame, first.frame, recipe.varies)}
    free = found[-1]
    for match in matches:
        if (number := match.stage) is None or recipe.stages[number].opens_list:
            continue
        known, last = recipe.stages[number].first.core, recipe.page_of(number + 1).stop - 2
        values = regions.values_after(recipe, max(last, number), matches)
        free = [] if known.leaves_page else free
        excused = [
            *(box.padded(regions.CELL_PIXELS, 0) for box in values),
            *regions.routes_after(recipe, number, matches),
            *recipe.varies_after(number),
            *free,
        ]
        found[number] = accepted.unexcused(known.after.frame, match.way.core.after.frame, excused)
        free = [*free, *found[number]]
    return found
