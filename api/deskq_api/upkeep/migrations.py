"""Brings what an earlier version stored up to date. The API does this before it listens.

A migration works a chunk at a time. Each chunk is safe to repeat, so any number of API processes
can migrate at once, and one can die at any point.
"""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from deskq_api.errors import NewerFormat, NotFound
from deskq_api.files.blobs import folder_of
from deskq_api.jobs.records import Place, queue_of
from deskq_api.jobs.sites import sites_of
from deskq_api.jobs.submission import TITLE_CHARACTERS
from deskq_api.redis.database import FORMAT, key
from deskq_api.repeats.marks import Marks
from deskq_api.services import Services
from deskq_api.upkeep.sweep import finish_batch_work
from deskq_schemas.expectation import are_proof
from deskq_schemas.job import Job

log = logging.getLogger(__name__)

_CHUNK = 200


async def _mark_retries_of_jobs_that_acted(use: Services, cursor: str | None) -> str | None:
    page = await use.jobs.page(_CHUNK, cursor)
    await use.database.run("mark_retries", ids=[job.id for job in page.items])
    return page.next_cursor


async def _give_jobs_their_lanes_and_void_tokens(use: Services, cursor: str | None) -> str | None:
    page = await use.jobs.page(_CHUNK, cursor)
    jobs = [
        {"id": job.id, "queue": queue_of(job.model_dump(exclude_none=True))} for job in page.items
    ]
    await use.database.run("convert_jobs", jobs=jobs)
    return page.next_cursor


async def _give_batches_their_places(use: Services, cursor: str | None) -> str | None:
    page = await use.batches.page(1, cursor)
    for batch in page.items:
        if not await use.batches.places(batch.id):
            places = {
                Place.of(dict(job)) async for jobs in use.jobs.pages(batch=batch.id) for job in jobs
            }
            await use.database.run("note_places", id=batch.id, places=json.dumps(list(places)))
    return page.next_cursor


async def _move_blobs_to_their_attempts(use: Services, cursor: str | None) -> str | None:
    async def move(job: Job, kind: str) -> None:
        paths = await use.blobs.paths_in(f"{job.id}/{kind}")
        newer = set(paths and await use.blobs.paths_in(f"{job.id}/attempts"))
        for path in paths:
            name = path.rpartition("/")[2]
            is_of_step = kind == "screenshots" and name != "last"
            attempt = await use.jobs.attempt_of_step(job, int(name)) if is_of_step else job.attempt
            if (target := f"{folder_of(job.id, attempt)}/{kind}/{name}") not in newer:
                with suppress(NotFound):  # another API process has moved it
                    await use.blobs.put(target, await use.blobs.get(path, ""))
            await use.blobs.remove(path)

    page = await use.jobs.page(_CHUNK // 10, cursor)
    started = [job for job in page.items if job.attempt]
    await asyncio.gather(*(move(job, kind) for job in started for kind in ("screenshots", "files")))
    return page.next_cursor


async def _give_jobs_their_sites(use: Services, cursor: str | None) -> str | None:
    async def wording_of(job: Job) -> str:
        """Of a batch's template only the start was kept, unless it was to be replayed."""
        if job.row is None or job.batch is None:
            return job.task
        title, template = await use.database.redis.hmget(
            key("batch", job.batch), "title", "template"
        )
        is_cut_short = len(title or "") >= TITLE_CHARACTERS  # perhaps in the middle of a host
        return str(template or f"{title or ''}{'{{' * is_cut_short}")

    page, fields = await use.jobs.page(_CHUNK, cursor), {}
    for job in page.items:
        sites = sites_of(dict(job) | {"sites": None}, await wording_of(job))
        if sites and not (job.sites or job.keeps_to_sites):
            fields[job.id] = json.dumps(sites)
    await use.database.run("add_to_specs", fields=fields)
    return page.next_cursor


async def _give_jobs_their_effects(use: Services, cursor: str | None) -> str | None:
    page = await use.jobs.page(_CHUNK, cursor)
    jobs = [{"id": job.id, "checked": are_proof(job.checks)} for job in page.items]
    await use.database.run("give_effects", jobs=jobs)
    return page.next_cursor


async def _mark_and_account_for_rows(use: Services, cursor: str | None) -> str | None:
    page = await use.batches.page(1, cursor)
    for batch in page.items:
        marks = Marks()
        async for jobs in use.jobs.pages(batch=batch.id, as_submitted=True):
            rows = [
                {"position": job.position} | marks.next_for(job.model_dump(exclude_none=True))
                for job in jobs
            ]
            await use.database.run("mark_rows", id=batch.id, rows=rows)
    return page.next_cursor


async def _queue_ended_jobs_for_the_archive(use: Services, cursor: str | None) -> str | None:
    page = await use.jobs.page(_CHUNK, cursor)
    await use.database.run("queue_for_archive", ids=[job.id for job in page.items])
    return page.next_cursor


# Each does the chunk at a cursor, and gives the next cursor. A new one goes at the end.
MIGRATIONS: list[Callable[[Services, str | None], Awaitable[str | None]]] = [
    _mark_retries_of_jobs_that_acted,
    _give_jobs_their_lanes_and_void_tokens,
    _give_batches_their_places,
    _move_blobs_to_their_attempts,
    _give_jobs_their_sites,
    _give_jobs_their_effects,
    _mark_and_account_for_rows,
    _queue_ended_jobs_for_the_archive,
]


async def migrate(use: Services) -> None:
    database = use.database
    await database.redis.set(key("format"), FORMAT)  # which stops every older program
    while True:
        progress = await database.redis.hgetall(key("migrations"))
        done, cursor = int(progress.get("done", 0)), progress.get("cursor")
        if done > len(MIGRATIONS):  # what we wrote from here on would never be migrated
            raise NewerFormat(f"{FORMAT} with migration {done}")
        if done == len(MIGRATIONS):
            return
        if cursor is None:
            log.info("Running migration %d.", done + 1)
            await finish_batch_work(database)  # rows that are not unpacked yet would be missed
        cursor = await MIGRATIONS[done](use, cursor)
        await database.run("note_migration", number=done + 1, cursor=cursor)
