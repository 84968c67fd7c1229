"""The part of the client that settles what became of work, and proves it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from deskq.client.administration import Administration
from deskq.client.paths import batch_path, id_of, job_path
from deskq_schemas.batch import ID_PREFIX, Batch
from deskq_schemas.job import ErrorCode, Job
from deskq_schemas.settling import DateOrder, DecimalMark, Reconciliation

Columns = Mapping[str, str] | Sequence[str]
"""By a row's column, the record's. Or just the names, where they are the same."""


class Accounting(Administration):
    async def resolve(
        self,
        job: Job | str,
        *,
        done: bool,
        output: Any = None,
        note: str | None = None,
        settlements_seen: int | None = None,
    ) -> Job:
        """Say whether an ended job's work is in the application. If it is not, its key is freed."""
        body = {"done": done, "output": output, "note": note, "settlements_seen": settlements_seen}
        return await self._post(Job, f"{job_path(job)}/resolve", body)

    async def resolve_batch(
        self,
        batch: Batch | str,
        *,
        done: bool,
        error: ErrorCode | None = None,
        note: str | None = None,
    ) -> Batch:
        """The same for each of its rows in doubt, or for those that failed with this `error`."""
        body = {"done": done, "error": error, "note": note}
        return await self._post(Batch, f"{batch_path(batch)}/resolve", body)

    async def reconcile(
        self,
        batch: Batch | str,
        records: Iterable[Mapping[str, Any]],
        *,
        match: Columns,
        compare: Columns = (),
        release_missing: bool = False,
        record_numbers: Sequence[int] = (),
        date_order: DateOrder | None = None,
        decimal_mark: DecimalMark | None = None,
    ) -> Reconciliation:
        """Compare an ended batch with the application's `records`, and set each row's effect."""
        body = {
            "records": list(map(dict, records)),
            "record_numbers": list(record_numbers) or None,
            "match": _by_name(match),
            "compare": _by_name(compare),
            "release_missing": release_missing,
            "date_order": date_order,
            "decimal_mark": decimal_mark,
        }
        return await self._post(Reconciliation, f"{batch_path(batch)}/reconcile", body)

    async def export(
        self, subject: Job | Batch | str, path: str | os.PathLike[str], *, timezone: str = "UTC"
    ) -> None:
        """Write a job's or a batch's evidence as a zip file. `timezone` is for its workbook."""
        name = id_of(subject)
        owner = batch_path(name) if name.startswith(ID_PREFIX) else job_path(name)
        await self._connection.save(f"{owner}/export.zip", Path(path), timezone=timezone)


def _by_name(columns: Columns) -> dict[str, str]:
    names = [columns] if isinstance(columns, str) else columns
    return dict(names) if isinstance(names, Mapping) else {name: name for name in names}
