"""Makes a next stage's jobs from a row that is done."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

from pydantic import ValidationError

from deskq_api.batches.rows import Mould
from deskq_api.errors import Invalid
from deskq_api.jobs.records import Spec
from deskq_api.redis.records import digest
from deskq_schemas import limits
from deskq_schemas.base import explain
from deskq_schemas.job import Job
from deskq_schemas.template import LINES, column_key, columns_in, lines_in
from deskq_sheets.past_results import output_columns

_ITEM = "item"
_OF_A_ROW = "key", "lock", "lock_limit", "lookup", "launch", "expect"


@dataclass(frozen=True)
class Chain:
    mould: Mould
    source: str
    each: str | None
    again: bool

    def as_json(self) -> str:
        """Without its secrets, which its batch holds."""
        stored = asdict(self)
        stored["mould"]["shared"].pop("sealed", None)
        return json.dumps(stored)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        return cls(**stored | {"mould": Mould(**stored["mould"])})

    def require_fit(self, sample: Job | None) -> None:
        """Now, by any one job of the source, rather than in every row later."""
        if "files" in self.mould.by_row:
            raise Invalid("defaults.files: cannot name a column beside from_batch")
        if not (sample and sample.row):
            return
        schema = sample.output_schema or {}
        outputs = output_columns(schema.get("properties") or ("type" in schema or None))
        columns = [*sample.row, *(name for line in lines_in(sample.row) for name in line), *outputs]
        is_open = bool(schema) and "properties" not in schema and schema.get("type") != "array"
        known = set(map(column_key, [*columns, *self.mould.optional]))
        for name in [*columns_in(self.mould.texts), *[self._list_column] * bool(self.each)]:
            is_output = column_key(name).partition(".")[0] == "output"
            if column_key(name) not in known and not (is_open if is_output else self.each):
                cause = " It has no output_schema." * (is_output and not schema)
                have = ", ".join(dict.fromkeys(columns))[:300]
                raise Invalid(f"from_batch: its rows have no {name!r}, only: {have}.{cause}")

    @property
    def _list_column(self) -> str:
        name = self.each or ""
        return name if name.partition(".")[0] == "output" else f"output.{name}"

    def specs_from(self, job: Job) -> list[Spec]:
        """A `ValueError` says why it cannot go on."""
        if job.row_changed:
            raise ValueError("its values have changed since it was entered")
        try:
            specs = [self._spec(job, n, row) for n, row in enumerate(self._rows_from(job), 1)]
        except ValidationError as error:
            raise ValueError(explain(error.errors())) from None
        if len(keys := [spec["key"] for spec in specs if "key" in spec]) > len(set(keys)):
            raise ValueError(f"two of its items have the same key: {max(keys, key=keys.count)}")
        return specs

    def stand_in_for(self, job: Job) -> Spec:
        """The job that fails in place of those that could not be made."""
        spec = {name: value for name, value in self.mould.shared.items() if name not in _OF_A_ROW}
        return spec | {"task": self.mould.template, "row": _columns_of(job)} | _numbers_of(job)

    def _rows_from(self, job: Job) -> Iterator[dict[str, Any]]:
        row = _columns_of(job)
        if not self.each:
            yield row
            return
        items = row.pop(self._list_column, None)
        if not isinstance(items, list) or len(items) > limits.ROW_ITEMS:
            raise ValueError(
                f"{self._list_column!r} is no list of at most {limits.ROW_ITEMS:,} items"
            )
        for item in items:
            yield _overlaid(row, item if isinstance(item, dict) else {_ITEM: item})

    def _spec(self, job: Job, number: int, row: dict[str, Any]) -> Spec:
        spec = self.mould.spec_of(row) | _numbers_of(job)
        if job.line_numbers and row.get(LINES) == lines_in(job.row):
            spec["line_numbers"] = job.line_numbers
        if "key" in spec or self.again:
            return spec
        # So that a row goes on once, however often this stage or its source is submitted.
        work = (
            job.key or [self.source, job.position],
            number,
            self.mould.template,
            spec.get("launch"),
        )
        return spec | {"key": f"next-{digest(json.dumps(work))[:24]}"}


def _columns_of(job: Job) -> dict[str, Any]:
    return _overlaid(job.row or {}, output_columns(job.output))


def _overlaid(row: dict[str, Any], newer: dict[str, Any]) -> dict[str, Any]:
    taken = set(map(column_key, newer))
    return {name: row[name] for name in row if column_key(name) not in taken} | newer


def _numbers_of(job: Job) -> Spec:
    return {"row_number": str(job.row_number or job.position)}
