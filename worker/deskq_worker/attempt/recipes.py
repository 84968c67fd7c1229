"""Fetches and stores recipes through the API. Trouble here costs model calls, and never a row."""

import asyncio
import json
import logging

from deskq_common.retrying import Away
from deskq_schemas.job import Job
from deskq_schemas.protocol import ApiRefused
from deskq_schemas.replay import RecipeSummary, ReplayReport
from deskq_schemas.usage import Usage
from deskq_worker.agent.replay import packing, wording
from deskq_worker.agent.replay.learning import Lesson, learn
from deskq_worker.agent.replay.recipe import Recipe
from deskq_worker.agent.replay.session import Session
from deskq_worker.agent.secrets import Secrets
from deskq_worker.attempt.lease import Lease

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 5
_MOST_TRIES = 10


class Recipes:
    """One for each worker, which keeps the recipe that it used last."""

    def __init__(self) -> None:
        self._kept: tuple[str, Recipe | None] = "", None

    async def begin(
        self, job: Job, lease: Lease, screen: tuple[int, int], secrets: Secrets
    ) -> Session | None:
        self._lease, self._path = lease, "recipes/{}x{}".format(*screen)
        try:
            recipe = await self._fetch()
        except (ApiRefused, Away) as refusal:
            log.warning("The model does this row alone. %s", refusal, extra={"job": job.id})
            return None
        return Session(job, self._entry["template"], recipe, secrets, self._entry["uses"])

    def report(self, session: Session, usage: Usage) -> ReplayReport:
        return session.report(usage).model_copy(update={"recipe": self._entry["id"]})

    async def teach(self, lesson: Lesson) -> None:
        """Workers take turns: one that finds the recipe changed starts again from the new one."""
        try:
            for _ in range(_MOST_TRIES):
                recipe, self._kept = await self._fetch(), ("", None)
                recipe, body = await asyncio.to_thread(_learned, recipe, lesson)
                path = f"{self._path}/{self._entry['version'] + 1}"
                if blob := (await self._lease.put(path, body, _PATIENCE_SECONDS)).decode():
                    self._kept = blob, recipe
                    return
        except Exception:
            log.exception("Nothing was learned from the row.", extra={"job": self._lease.job_id})

    async def _fetch(self) -> Recipe | None:
        self._entry = json.loads(await self._lease.get(self._path, _PATIENCE_SECONDS))
        if (blob := self._entry["blob"]) != self._kept[0]:
            content = blob and await self._lease.get(f"{self._path}/content", _PATIENCE_SECONDS)
            self._kept = blob, await asyncio.to_thread(_readable, content) if content else None
        return self._kept[1]


def _readable(content: bytes) -> Recipe | None:
    try:
        return packing.unpack(content)
    except Exception as error:
        log.warning("A recipe cannot be read, and will be learned anew: %r", error)
        return None


def _learned(recipe: Recipe | None, lesson: Lesson) -> tuple[Recipe, bytes]:
    """The body is one line of JSON for people, and then the recipe itself."""
    recipe = learn(recipe, lesson)
    summary = RecipeSummary(
        rows=len(recipe.rows),
        ready=recipe.is_ready,
        steps=wording.steps_of(recipe),
        problem=wording.problem_of(recipe),
    )
    return recipe, summary.model_dump_json().encode() + b"\n" + packing.pack(recipe)
