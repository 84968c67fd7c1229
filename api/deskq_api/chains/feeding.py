"""Hands done rows on to the batches that follow theirs. Every API process does, and each row still
goes on once."""

import asyncio
from contextlib import suppress

from deskq_api.batches.packing import Packed
from deskq_api.chains.chain import Chain
from deskq_api.errors import QueueFull
from deskq_api.jobs.records import read_job
from deskq_api.redis.database import Database, key
from deskq_api.redis.records import Fields
from deskq_schemas.base import storable

_CHUNK_JOBS = 250


async def feed_all(database: Database) -> None:
    for batch_id in await database.redis.smembers(key("hungry_batches")):
        await feed(database, batch_id)


async def feed(database: Database, batch_id: str) -> None:
    with suppress(QueueFull):  # they go on once there is room
        while due := await database.run("take_due_rows", id=batch_id, as_submitted=True):
            rows = await asyncio.to_thread(_made, Chain.from_json(due["chain"]), due["jobs"])
            await database.run("feed_rows", id=batch_id, rows=rows)


def _made(chain: Chain, sources: list[Fields]) -> list[Fields]:
    rows, count = [], 0
    for fields in sources:
        job, packed = read_job(fields), Packed(chain.mould.shared)
        row = {"position": job.position, "version": fields["version"]}
        try:
            if "is_out_of_reach" in fields:
                job = job.model_copy(update={"output": None})
            for spec in chain.specs_from(job):
                packed.add(spec)
        except ValueError as error:
            row["problem"] = storable(str(error))
        jobs, stand_in = [] if "problem" in row else packed.jobs, chain.stand_in_for(job)
        rows.append(row | {"jobs": jobs, "stand_in": packed.fields_of(stand_in)})
        if (count := count + len(jobs)) > _CHUNK_JOBS:
            break
    return rows
