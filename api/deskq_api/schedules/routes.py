import asyncio
import secrets

from deskq_api.auth.access import Routes
from deskq_api.batches.rows import expand
from deskq_api.errors import Invalid
from deskq_api.http.parameters import By, IdempotencyKey, Name, Once, Use
from deskq_api.jobs.records import file_ids
from deskq_api.jobs.submission import title_of
from deskq_api.jobs.validation import Validator
from deskq_api.schedules.scheduler import fire
from deskq_api.services import Services
from deskq_schemas.base import Page
from deskq_schemas.schedule import Schedule, ScheduleRequest, needs_five

routes = Routes("/v1/schedules", tag="schedules")


@routes.post("", "admin", status_code=201)
async def add_schedule(
    request: ScheduleRequest, use: Use, by: By, idempotency_key: IdempotencyKey
) -> Schedule:
    """Its job or batch is checked now, as it will be at each firing."""
    if len(request.cron.split()) == 6:  # the first would be seconds, as it is in a stored schedule
        raise Invalid(f"cron: {needs_five(6)}")
    files = await asyncio.to_thread(_try_out, request, use)
    text = request.model_dump_json(exclude_unset=True)
    work = request.job or request.batch
    assert work
    once = idempotency_key and use.vault.fingerprint(f"{idempotency_key}{text}".encode())
    stored = {"id": once or secrets.token_hex(16), "request": use.vault.protect(text)}
    now = await use.schedules.now()
    return await use.schedules.add(request, now, files, by, title=title_of(work), **stored)


def _try_out(request: ScheduleRequest, use: Services) -> set[str]:
    """Gives the uploaded files that it needs kept."""
    validator = Validator(use)
    try:
        if request.job:
            files = set(file_ids(validator.spec(request.job)))
        elif request.batch:
            files = expand(request.batch, validator).files
    except Invalid as error:
        raise Invalid(f"{'job' if request.job else 'batch'}: {error}") from None
    return files - validator.image_ids


@routes.get("", "admin")
async def list_schedules(use: Use) -> Page[Schedule]:
    return Page(items=await use.schedules.all())


@routes.delete("/{name}", "admin", status_code=204)
async def remove_schedule(name: Name, use: Use, by: By) -> None:
    """What it has submitted stays. Removing it again is no error."""
    await use.schedules.remove(name, by)


@routes.post("/{name}/pause", "admin")
async def pause_schedule(name: Name, use: Use) -> Schedule:
    await use.schedules.pause(name)
    return await use.schedules.get(name)


@routes.post("/{name}/resume", "admin")
async def resume_schedule(name: Name, use: Use) -> Schedule:
    await use.schedules.resume(name, await use.schedules.now())
    return await use.schedules.get(name)


@routes.post("/{name}/run", "admin")
async def run_schedule(name: Name, use: Use, by: By, once: Once) -> Schedule:
    """Now, even if it is paused. 409 while its last run has not ended."""
    if firing := await use.schedules.begin_by_hand(name, once, by):
        await fire(use, firing)
    return await use.schedules.get(name)
