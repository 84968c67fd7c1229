"""What a user can do with batches."""

import json
from dataclasses import asdict
from typing import Literal

from deskq_api.batches.packing import Packed
from deskq_api.errors import QueueFull
from deskq_api.jobs.records import Place, read_job
from deskq_api.jobs.store import Idempotency
from deskq_api.metrics.store import read_totals
from deskq_api.recipes.store import read_report
from deskq_api.redis.database import Database, Store, key
from deskq_api.redis.health import room_for_new_work
from deskq_api.redis.records import Fields, moment, new_id, page_of
from deskq_api.repeats.store import judge_rows, refuse_repeats
from deskq_schemas import limits
from deskq_schemas.base import Page
from deskq_schemas.batch import ID_PREFIX, Batch, BatchPreview, BatchRequest, RetryReport
from deskq_schemas.job import Job
from deskq_schemas.usage import Usage

Order = Literal["pause", "resume", "cancel", "retry"]

_COPIED = (
    *("id", "title", "submitted_by", "counts", "jobs_per_minute", "replay"),
    *("max_cost", "max_concurrent", "pause_after_failures", "from_batch", "each"),
)


class Batches(Store):
    async def submit(
        self,
        request: BatchRequest,
        title: str,
        packed: Packed,
        once: Idempotency,
        by: str = "",
        reach: str | None = None,
        chain: str | None = None,
    ) -> Batch:
        """Whole or not at all: the jobs are hidden until one small write commits them. A batch
        with a `chain` has none yet."""
        batch_id, offset, verdicts = new_id(ID_PREFIX), 0, set[str]()
        if not await self._run("find_made", **asdict(once)):
            await self._require_room(packed)
            # As if it were not `again`, so that the audit list shows only where that mattered.
            rules = _rules(request, packed, by, reach) | {"again": False}
            previews = await judge_rows(self._database, packed.identities, rules)
            # Its twins may be those of the very request that it repeats, committed just now.
            if previews and not (request.again or await self._run("find_made", **asdict(once))):
                refuse_repeats(previews)
            verdicts = {each.verdict for each in previews}
            for chunk in packed.chunks():
                await self._run("stage_batch", id=batch_id, offset=offset, jobs=chunk)
                offset += len(chunk)
        record = {
            "id": batch_id,
            "title": title,
            "places": json.dumps(list(packed.places)),
            **request.model_dump(include=set(_COPIED)),
            **_rules(request, packed, by, reach),
            "taught": int(request.taught),
            "corrects": int("correct" in verdicts),
            "template": request.replay and request.template,
            "lookup": request.replay and request.defaults.lookup,
            "launch": request.replay and json.dumps(request.defaults.launch),
        }
        batch_id = await self._run(
            "commit_batch",
            batch={name: value for name, value in record.items() if value or name == "total"},
            chain=chain,
            files=" ".join(packed.files),
            queues=list(packed.queues),
            shared=packed.shared_fields,
            repeats="repeat" in verdicts,
            by=by or None,
            **asdict(once),
        )
        await advance(self._database, batch_id)
        return await self.get(batch_id)

    async def preview(
        self, request: BatchRequest, packed: Packed, by: str, reach: str | None
    ) -> BatchPreview:
        await self._require_room(packed)
        rules = _rules(request, packed, by, reach)
        rows = await judge_rows(self._database, packed.identities, rules)
        if any(each.verdict == "correct" for each in rows):
            rows = await judge_rows(self._database, packed.identities, rules | {"corrects": 1})
        left_out = sum(each.verdict in ("held", "repeat") for each in rows)
        return BatchPreview(total=len(packed.jobs) - left_out, rows=rows)

    async def _require_room(self, packed: Packed) -> None:
        """Once it is accepted it must be unpacked, whatever that takes."""
        if packed.bytes_in_redis > (room := await room_for_new_work(self._database)):
            needed, room = packed.bytes_in_redis / limits.MIB, max(room, 0) / limits.MIB
            raise QueueFull(
                f"The batch needs about {needed:,.1f} MiB of Redis's memory, which has room for "
                f"{room:,.1f}. Submit it in parts, or raise maxmemory."
            )

    async def get(self, batch_id: str) -> Batch:
        (fields,) = await self._run("list_batches", id=batch_id)
        return read_batch(fields)

    async def page(self, limit: int, cursor: str | None = None) -> Page[Batch]:
        found = await self._run("list_batches", cursor=cursor, limit=limit + 1)
        return page_of(found, limit, read_batch, cursor_field="sequence")

    async def results(
        self, batch_id: str, cursor: int, limit: int
    ) -> tuple[Batch, list[Job], bool]:
        """And whether there are more already."""
        found = await self._run("list_results", id=batch_id, cursor=cursor, limit=limit)
        return read_batch(found["batch"]), list(map(read_job, found["jobs"])), found["has_more"]

    async def steer(self, batch_id: str, order: Order, **details: object) -> Batch:
        await self._run("steer_batch", id=batch_id, order=order, **details)
        await advance(self._database, batch_id)
        return await self.get(batch_id)

    async def places(self, batch_id: str) -> list[Place]:
        """Those of its jobs."""
        stored = await self._redis.hget(key("batch", batch_id.replace(":", "")), "places")
        return [Place(*each) for each in json.loads(stored or "[]")]

    async def delete(self, batch_id: str, by: str | None = None) -> None:
        await self._run("delete", batch=batch_id, by=by)


def _rules(request: BatchRequest, packed: Packed, by: str, reach: str | None) -> Fields:
    """The fields of a batch's record by which its rows are judged."""
    overrides = {"include_acted": int(request.include_acted), "again": int(request.again)}
    rules = {"total": len(packed.jobs), "submitted_by": by, "reach": reach, **overrides}
    return {name: value for name, value in rules.items() if value or name == "total"}


async def advance(database: Database, batch_id: str) -> None:
    while await database.run("advance_batch", id=batch_id):
        pass


def read_batch(fields: Fields) -> Batch:
    tallies = read_totals(fields.get("tallies", {}))
    already, prefix = int(fields.get("already", 0)), "last_retry:"
    retry = {name.removeprefix(prefix): fields[name] for name in fields if name.startswith(prefix)}
    return Batch(
        **{name: fields.get(name) for name in _COPIED},
        total=int(fields["total"]) - already,
        already=already,
        effects=fields.get("effects", {}),
        lookups_due=fields.get("lookups_due", 0),
        files_missing=tallies["files"].get("missing", 0),
        awaits_rows=fields.get("awaits_rows", False),
        cancelled="cancelled" in fields,
        taught="taught" in fields,
        changed_rows=fields.get("changed_rows", "").split(),
        last_retry=RetryReport(**retry) if retry else None,
        errors={code: int(jobs) for code, jobs in tallies["error"].items() if jobs},
        usage=Usage.model_validate(tallies["usage"]),
        paused="paused" in fields,
        pause_reason=fields.get("paused"),
        paused_at=fields.get("paused_at"),
        replay_report=read_report(fields, tallies) if "replay" in fields else None,
        created_at=moment(fields["created_at"]),
        finished_at=moment(fields["finished_at"]) if "finished_at" in fields else None,
    )
