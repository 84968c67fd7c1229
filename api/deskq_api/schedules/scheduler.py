"""Submits what the schedules hold. Every API process does, and each firing still happens once."""

import asyncio
from datetime import datetime

from pydantic import ValidationError

from deskq_api.auth.scope import KeyScope
from deskq_api.errors import Conflict, Invalid, QueueFull
from deskq_api.jobs.submission import submit_batch, submit_job
from deskq_api.schedules.store import Firing
from deskq_api.services import Services
from deskq_schemas.api_key import ApiKey
from deskq_schemas.base import explain
from deskq_schemas.schedule import ScheduleRequest


async def fire_due(use: Services, now: datetime | None = None) -> None:
    for firing in await use.schedules.begin_due(now or await use.schedules.now()):
        await fire(use, firing)


async def fire(use: Services, firing: Firing) -> None:
    made = problem = None
    try:
        made = await _submit(use, firing)
    except (Conflict, Invalid, QueueFull) as refusal:
        problem = str(refusal)
    except ValidationError as error:
        problem = explain(error.errors())
    await use.schedules.note(firing, made, problem)


async def _submit(use: Services, firing: Firing) -> str:
    stored = use.vault.reveal(firing.request)
    request = await asyncio.to_thread(ScheduleRequest.model_validate_json, stored)
    caller = KeyScope(ApiKey(name=f"schedule:{firing.name}", role="submit"), use)
    once = f"{caller.key.name}\0{firing.id}\0{firing.firing}"
    if request.job:
        return (await submit_job(use, caller, request.job, once, include_acted=False)).id
    assert request.batch
    batch = request.batch.model_copy(update={"again": True})  # which is what a schedule is for
    return (await submit_batch(use, caller, batch, once)).id
