"""A recipe in words, for the people who are to trust it."""

import json

from deskq_worker.agent.replay.pixels.moves import Move
from deskq_worker.agent.replay.pixels.recipe import Recipe
from deskq_worker.agent.replay.pixels.ways import Way
from deskq_worker.agent.replay.texts import in_words


def steps_of(recipe: Recipe) -> list[str]:
    return [_stage(recipe, number) for number in range(len(recipe.stages))]


def problem_of(recipe: Recipe) -> str | None:
    """Why it saves less than one would hope."""
    return recipe.problem and f"{recipe.problem} Those rows are left to the model."


def _stage(recipe: Recipe, number: int) -> str:
    stage = recipe.stages[number]
    if recipe.is_pick(number):
        return "the model chooses among what was found"
    if recipe.is_always_the_models(number):
        return f"the model decides on {stage.first.core.tool}, as no column gives it"
    if not stage.is_disputed:
        return _way(stage.first, in_words(stage.readings[0] if stage.readings else ()))
    if not (columns := sorted(recipe.branches[number])):
        return "the model decides, as rows have differed and no column explains it"
    plans = {row[columns[0]]: recipe.plan(number, row) for row in recipe.rows}
    branches = (
        f"{_quoted(value)}: {_way(plan.way, plan.text or '') if plan.way else 'nothing'}"
        for value, plan in plans.items()
        if plan
    )
    return f"by {' and '.join(columns)}. {'; '.join(branches)}"


def _way(way: Way, text: str = "") -> str:
    return ", then ".join(_move(move, text if move is way.core else "") for move in way.moves)


def _move(move: Move, text: str) -> str:
    if move.text is not None:
        return f"{'fill in' if move.aims else 'type'} {_quoted(text or move.text)}"
    if move.keys:
        return f"press {move.keys}"
    places = " to ".join(f"{x}, {y}" for x, y in move.aims)
    return f"{move.tool} {f'at {places}' if places else getattr(move.action, 'name', '')}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
