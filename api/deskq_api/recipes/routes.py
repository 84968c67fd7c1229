"""Recipes: users read and remove them, and workers fetch and store them."""

import hashlib
import json
from typing import Annotated, Any

from fastapi import Path, Request, Response
from pydantic import ValidationError

from deskq_api.auth.access import ATTEMPT, Routes
from deskq_api.errors import Conflict, Invalid, NotFound
from deskq_api.files.blobs import input_path
from deskq_api.files.store import store_file
from deskq_api.http.parameters import Held, Use
from deskq_api.redis.records import digest
from deskq_api.services import Services
from deskq_schemas.base import Page, explain
from deskq_schemas.job import Job
from deskq_schemas.replay import ID_PREFIX, Recipe, RecipeSummary

routes = Routes("/v1/recipes", tag="recipes")
for_attempts = Routes(ATTEMPT + "/recipes/{screen}")

Screen = Annotated[str, Path(pattern=r"^(any|[0-9]{1,5}x[0-9]{1,5})$")]


@routes.get("", "admin")
async def list_recipes(use: Use) -> Page[Recipe]:
    """The one that was used last comes first."""
    return Page(items=await use.recipes.all())


@routes.get("/{recipe_id}", "admin")
async def get_recipe(recipe_id: str, use: Use) -> Recipe:
    return await use.recipes.get(recipe_id)


@routes.delete("/{recipe_id}", "admin", status_code=204)
async def remove_recipe(recipe_id: str, use: Use) -> None:
    """The next rows of its template are learned from anew. Removing it again is no error."""
    await use.recipes.remove(recipe_id)


@for_attempts.get("", "attempt")  # a row teaches once it has completed, and so has no lease
async def find_recipe(job_id: str, screen: Screen, use: Use) -> dict[str, Any]:
    job = await use.jobs.get(job_id)
    recipe_id, template = await _identify(job, screen, use)
    entry = await use.recipes.use(recipe_id, rows=int(not job.ended))
    return {"id": recipe_id, "template": template, **entry}


@for_attempts.get("/content", "attempt")
async def get_content(job_id: str, screen: Screen, use: Use) -> Response:
    """Empty if it has been lost, so that a new one takes its place."""
    recipe_id, _ = await _identify(await use.jobs.get(job_id), screen, use)
    blob = (await use.recipes.use(recipe_id))["blob"]
    try:
        return Response(await use.blobs.get(input_path(blob), if_missing=""))
    except NotFound:
        return Response()


@for_attempts.put("/{version}", "attempt")
async def put_recipe(
    lease: Held, screen: Screen, version: int, request: Request, use: Use
) -> Response:
    """Answers with the name of its blob, or with nothing if another worker was first."""
    job = await use.jobs.get(lease.job_id)
    # A taught row's lesson comes before its end, so that the next row does not ask for a person.
    is_in_time = job.status == "completed" or (job.taught and job.status == "running")
    if not is_in_time or job.attempt != lease.attempt:
        raise Conflict("Only the attempt that has completed a row can teach.")
    recipe_id, template = await _identify(job, screen, use)
    head, _, content = (await request.body()).partition(b"\n")
    try:
        summary = RecipeSummary.model_validate_json(head)
    except ValidationError as error:
        raise Invalid(explain(error.errors())) from None
    # The same after a lost reply, or the row would be learned twice.
    blob = "blob_" + digest(f"{lease.identity} {screen} {version}")
    async with lease.uploading():
        await store_file(use, blob, content)
    about = {"batch": job.batch or "", "template": template, "screen": screen}
    return Response(blob * await use.recipes.save(recipe_id, version, blob, summary, **about))


async def _identify(job: Job, screen: str, use: Services) -> tuple[str, str]:
    """The id of the job's recipe, and its template."""
    if not (job.replay and job.batch):
        raise Conflict("The job is not to be replayed.")
    template, launch, reach = await use.recipes.patterns_of(job.batch, bool(job.looks_up))
    facts = [template, job.instructions, launch, job.tools and sorted(job.tools), screen]
    facts += filter(None, [job.profile, reach])  # a limited key teaches nobody beyond its limits
    return ID_PREFIX + hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:20], template
