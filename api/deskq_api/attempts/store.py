"""One attempt's hold on a job. Every call checks the token, or raises `LeaseLost`."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from deskq_api.errors import Invalid, Unavailable
from deskq_api.metrics.store import measures_of_retries, measures_of_step, measures_of_time
from deskq_api.recipes.store import for_batch
from deskq_api.redis.records import digest, readable_json
from deskq_schemas import limits
from deskq_schemas.account import FOUND
from deskq_schemas.base import storable
from deskq_schemas.expectation import are_proof
from deskq_schemas.protocol import Finish, GiveBack, Renewal, StepReport
from deskq_schemas.usage import Usage

if TYPE_CHECKING:  # which imports the stores that take a lease
    from deskq_api.services import Services

LATE_SECONDS = 24 * 3600
"""For which a token still delivers screenshots and teaches, once it has lost the job."""

_ALLOWED = {"uploads": limits.UPLOADS, "screenshot_bytes": limits.ALL_SCREENSHOTS_BYTES}
_LARGEST_FIGURE = 10**10


class Lease:
    def __init__(self, use: "Services", job_id: str, attempt: int, token: str) -> None:
        self._use, self._database = use, use.database
        self.job_id, self.attempt = job_id, attempt
        self.identity = {"id": job_id, "attempt": attempt, "token": digest(token)}

    async def check(self, must_hold: bool = True) -> int:
        """Gives the number of the job's steps."""
        return int(await self._run("check_token", late_ms=0 if must_hold else LATE_SECONDS * 1000))

    async def renew(self, held_up: str | None = None) -> Renewal:
        found = await self._run("renew", held_up=held_up and storable(held_up[:1_000]))
        return Renewal(**found, lease_seconds=self._database.settings.lease_seconds)

    async def record(self, report: StepReport) -> None:
        step = report.step.model_copy(update={"attempt": self.attempt})
        given = dict[str, Any](acts=report.acts)
        if report.asks:
            seconds = (await self._use.jobs.get(self.job_id)).decision_timeout_seconds
            message = report.message and storable(report.message)
            pending = {"kind": report.asks, "message": message, "seconds": seconds}
            pending |= step.model_dump(include={"tool", "arguments", "points", "note"})
            step = step.model_copy(update={"decision": "waiting"})
            given = {"acts": step.source == "person", "pending": json.dumps(pending)}
        first_action = await self._report(
            "record_step",
            number=step.number,
            step=readable_json(step),
            usage=report.usage,
            measures=measures_of_step(step) if step.outcome else {},
            most_bytes=limits.STEP_BYTES,
            **given,
        )
        if first_action:
            await self._use.journal.enter(**first_action)

    async def finish(self, report: Finish) -> None:
        ending, model_time = report.ending, measures_of_time("model", report.model_ms)
        readable_json(ending)
        if replay := ending.replay_report and for_batch(ending.replay_report):
            _require_plausible(replay["tallies"])
        await self._report(
            "finish",
            status=ending.status,
            error_code=ending.error and ending.error.code,
            ending=ending.model_dump_json(exclude={"status"}, exclude_defaults=True),
            checked=are_proof(ending.checks),
            files_missing=sum(bool(each.problem) for each in ending.artifacts),
            files_due=sum(each.is_due for each in ending.artifacts),
            **_as_lookup(ending.output),
            usage=report.usage,
            replay=replay,
            measures=measures_of_retries(ending.retries) | model_time,
        )

    async def note_delivery(self, name: str) -> None:
        await self._run("deliver_file", name=digest(name))

    async def give_back(self, report: GiveBack) -> None:
        measures = measures_of_retries(report.retries)
        await self._report("give_back", report.usage, measures, why=storable(report.why))

    async def _report(
        self, script: str, usage: Usage, measures: dict[str, float], **arguments: Any
    ) -> Any:
        _require_plausible(usage.model_dump(exclude_none=True) | measures)
        return await self._run(
            script, usage=usage.model_dump_json(), measures=measures, **arguments
        )

    @asynccontextmanager
    async def uploading(self, kind: str = "uploads", amount: int = 1) -> AsyncIterator[None]:
        """An upload counts from its start, or many at once would all be let in."""
        given = {"kind": kind, "most": _ALLOWED[kind]}
        await self._run("count_upload", change=amount, **given)
        try:
            yield
        except Unavailable:
            await self._run("count_upload", change=-amount, **given)
            raise

    async def _run(self, script: str, **arguments: Any) -> Any:
        return await self._database.run(script, **self.identity, **arguments)


def _as_lookup(output: Any) -> dict[str, Any]:
    """What it says, should it be a look-up's."""
    found = output.get(FOUND) if isinstance(output, dict) else None
    if (
        isinstance(found, bool)
        or not isinstance(found, int | float)
        or not 0 <= found < 10**9
        or found % 1
    ):
        return {}
    rest = {name: value for name, value in output.items() if name != FOUND}
    return {"found": int(found), "found_output": json.dumps(rest) if rest else None}


def _require_plausible(figures: dict[str, float]) -> None:
    """They go into totals that everyone reads, and that outlive the job."""
    for name, figure in figures.items():
        if not abs(figure) <= _LARGEST_FIGURE:
            raise Invalid(f"{name}: is no plausible figure")
