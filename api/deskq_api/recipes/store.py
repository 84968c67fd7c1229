"""Recipes' records, and what a batch keeps of its rows' replay. Their contents are blobs."""

import json
from collections.abc import Mapping
from typing import Any

from deskq_api.errors import NotFound
from deskq_api.redis.database import Store, key
from deskq_api.redis.records import Fields, moment
from deskq_schemas.replay import Miss, Recipe, RecipeSummary, ReplayReport

KEEP_SECONDS = 100 * 24 * 3600  # from one quarter's end to the next
_REASON_CHARACTERS = 500
_SUMMED = ("replayed_steps", "model_steps", "requests_saved", "cost_saved")


class Recipes(Store):
    async def patterns_of(self, batch_id: str, of_lookup: bool) -> list[str]:
        """Its template or its look-up's, and its `launch` as JSON, before any row's values went
        into them. Then the limits of the key that submitted it."""
        wording = "lookup" if of_lookup else "template"
        found = await self._redis.hmget(key("batch", batch_id), wording, "launch", "reach")
        return [each or "" for each in found]

    async def use(self, recipe_id: str, rows: int = 0) -> Fields:
        """Its `version`, its `blob` and its `uses`, to which `rows` are added."""
        fields = await self._run("use_recipe", id=recipe_id, rows=rows) or {}
        numbers = {name: int(fields.get(name, 0)) for name in ("version", "uses")}
        return {**numbers, "blob": fields.get("blob", "")}

    async def save(
        self,
        recipe_id: str,
        version: int,
        blob: str,
        summary: RecipeSummary,
        batch: str,
        **about: str,
    ) -> bool:
        """False if `version` is not the next one. `blob` must be a registered file."""
        fields = {"version": version, "blob": blob, "summary": summary.model_dump_json(), **about}
        given = {"fields": fields, "batch": batch, "problem": summary.problem}
        return bool(await self._run("save_recipe", id=recipe_id, **given))

    async def all(self) -> list[Recipe]:
        return list(map(_read, await self._run("list_recipes")))

    async def get(self, recipe_id: str) -> Recipe:
        for fields in await self._run("list_recipes", id=recipe_id):
            return _read(fields)
        raise NotFound(f"There is no recipe with the id {recipe_id}.")

    async def remove(self, recipe_id: str) -> None:
        await self._run("remove_recipes", id=recipe_id)

    async def remove_unused(self) -> None:
        await self._run("remove_recipes", unused_ms=KEEP_SECONDS * 1000)


def _read(fields: Fields) -> Recipe:
    times = {"used_at": moment(fields["used_at"])}
    return Recipe.model_validate(fields | json.loads(fields["summary"]) | times)


def for_batch(report: ReplayReport) -> Fields:
    """What a row adds to its batch's tallies, and what it notes in the batch's record."""
    tallies = {f"replay:{name}": amount for name in _SUMMED if (amount := getattr(report, name))}
    notes = {"recipe": report.recipe, "replay_problem": report.problem}
    notes["is_learned"] = "1" * report.is_learned
    notes["replay_steps"] = json.dumps(report.steps) if report.steps else None
    for miss in report.misses:
        tallies[f"miss:{miss.step}"], notes[f"miss:{miss.step}"] = 1, json.dumps(miss.region)
        notes[f"miss_reason:{miss.step}"] = miss.reason and miss.reason[:_REASON_CHARACTERS]
    return {"tallies": tallies, "notes": {name: text for name, text in notes.items() if text}}


def read_report(fields: Fields, tallies: Mapping[str, Mapping[str, Any]]) -> ReplayReport:
    misses = [
        Miss(
            step=int(step),
            rows=rows,
            reason=fields.get(f"miss_reason:{step}"),
            region=json.loads(fields[f"miss:{step}"]),
        )
        for step, rows in tallies["miss"].items()
    ]
    return ReplayReport(
        recipe=fields.get("recipe"),
        problem=fields.get("replay_problem"),
        is_learned="is_learned" in fields,
        steps=json.loads(fields.get("replay_steps", "[]")),
        misses=sorted(misses, key=lambda miss: miss.step),
        **tallies["replay"],
    )
