"""Starts the look-ups that are due. Every API process does, and each still starts once."""

from contextlib import suppress

from deskq_api.errors import NotFound
from deskq_api.jobs.records import Spec, job_fields
from deskq_api.services import Services
from deskq_schemas.account import lookup_schema
from deskq_schemas.job import Job

# Not its task, instructions, images or files, from which a careless model could do the work again.
_TAKEN_OVER = {
    *("pool", "on_worker", "priority", "model", "launch", "tools", "approval", "replay", "row"),
    *("profile", "secrets", "one_time_codes", "sites", "keeps_to_sites", "lock", "lock_limit"),
    *("max_steps", "timeout_seconds", "expires_in_seconds", "decision_timeout_seconds"),
    *("max_tokens_total", "max_cost", "cost_is_limited"),
}


async def start_due_lookups(use: Services) -> None:
    while due := await use.database.run("list_due_lookups"):
        for job_id in due:
            with suppress(NotFound):
                spec = _lookup_of(await use.jobs.get(job_id))
                await use.database.run("start_lookup", id=job_id, job=job_fields(spec))


def _lookup_of(job: Job) -> Spec:
    own = {"max_attempts": 1, "output_schema": lookup_schema(job.output_schema), "task": job.lookup}
    return job.model_dump(mode="json", include=_TAKEN_OVER, exclude_none=True) | own
