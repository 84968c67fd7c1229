"""Compares a batch's rows with an application's records. Nothing is settled if any is ambiguous."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from deskq_api.accounts.store import as_read
from deskq_api.errors import Invalid
from deskq_api.redis.records import Fields
from deskq_schemas.base import storable
from deskq_schemas.job import Job
from deskq_schemas.settling import Difference, Finding, ReconcileRequest, Reconciliation
from deskq_schemas.template import cell, column_key
from deskq_sheets.meanings import Ambiguous, Column
from deskq_sheets.results import output_columns

_NOTE_CHARACTERS = 500


@dataclass(frozen=True, slots=True)
class Row:
    """No more of a job than is needed, since there may be very many."""

    number: int
    as_read: Fields
    values: dict[str, str]
    is_in_reach: bool

    @classmethod
    def of(cls, job: Job, request: ReconcileRequest, is_in_reach: bool) -> Self:
        number, names = job.row_number or job.position or 0, [*request.match, *request.compare]
        outputs = dict.fromkeys(name for name in names if name.startswith("output."))
        given = outputs | (output_columns(job) if is_in_reach else {}) | (job.row or {})
        return cls(number, as_read(job), _values(given, names, f"row {number}"), is_in_reach)


def reconcile(
    rows: Sequence[Row], request: ReconcileRequest
) -> tuple[Reconciliation, list[Fields]]:
    """What is found, and how each row is to be settled."""
    try:
        findings = list(_Comparison(rows, request).findings())
    except Ambiguous as doubt:
        raise Invalid(str(doubt)) from None
    lists, settlements = defaultdict[str, Any](list), []
    for row, (kind, finding) in zip(rows, findings, strict=True):
        lists[kind].append(finding)
        if row.is_in_reach:
            settlements.append(row.as_read | _verdict(kind, finding, row, request.release_missing))
    others = len(request.records) - sum(len(finding.records) for _, finding in findings)
    return Reconciliation(**lists, others=others), settlements


class _Comparison:
    def __init__(self, rows: Sequence[Row], request: ReconcileRequest) -> None:
        self._rows, self._request = rows, request
        self._numbers = request.record_numbers or range(1, len(request.records) + 1)
        names = [*request.match.values(), *request.compare.values()]
        self._records = [
            _values(record, names, f"record {number}")
            for number, record in zip(self._numbers, request.records, strict=True)
        ]
        self._matched, self._compared = (
            [self._columns(*pair) for pair in pairs.items()]
            for pairs in (request.match, request.compare)
        )

    def _columns(self, ours: str, theirs: str) -> tuple[Column, Column]:
        stated = self._request.date_order, self._request.decimal_mark
        return (
            Column(ours, "the batch", {row.values[ours] for row in self._rows}, *stated),
            Column(theirs, "the export", {record[theirs] for record in self._records}, *stated),
        )

    def findings(self) -> Iterator[tuple[str, Finding]]:
        """One for each row, with its kind."""
        places, rows_of_keys = defaultdict(list), dict[Hashable, Row]()
        for place, record in enumerate(self._records):
            places[tuple(b.meaning(record[b.name], a) for a, b in self._matched)].append(place)
        for row in self._rows:
            key = tuple(a.meaning(row.values[a.name], b) for a, b in self._matched)
            if not any(row.values[name].strip() for name in self._request.match):
                raise Invalid(f"row {row.number}: has no value to be matched by")
            if (twin := rows_of_keys.setdefault(key, row)) is not row:
                raise Invalid(
                    f"Rows {twin.number} and {row.number} cannot be told apart by "
                    f"{', '.join(self._request.match)}. Match by more columns."
                )
            yield self._finding(row, places.get(key, []))

    def _finding(self, row: Row, places: Sequence[int]) -> tuple[str, Finding]:
        differences = self._differences(row, self._records[places[0]]) if len(places) == 1 else []
        kind = "doubled" if len(places) > 1 else "different" if differences else "confirmed"
        records, job = [self._numbers[place] for place in places], row.as_read["job"]
        finding = Finding(job=job, row=row.number, records=records, differences=differences)
        return kind if places else "missing", finding

    def _differences(self, row: Row, record: Mapping[str, str]) -> list[Difference]:
        return [
            Difference(column=a.name, ours=row.values[a.name], theirs=record[b.name])
            for a, b in (*self._matched, *self._compared)
            if not a.agrees(row.values[a.name], b, record[b.name])
        ]


def _values(given: Mapping[str, Any], names: Sequence[str], place: str) -> dict[str, str]:
    values = {}
    for name in names:
        try:
            if name not in given and column_key(name) not in map(column_key, given):
                raise ValueError(f"there is no column {name!r}, only: {', '.join(given)[:200]}")
            values[name] = storable(cell(given, name, optional=[name]))
        except ValueError as error:
            raise Invalid(storable(f"{place}: {error}")) from None
    return values


def _verdict(kind: str, finding: Finding, row: Row, release_missing: bool) -> Fields:
    if kind == "confirmed":
        return {"effect": "confirmed", "note": "The export has it once."}
    if kind == "missing":  # from an export that may be old or filtered
        is_free = release_missing or row.as_read["was"] == "none"
        return {"effect": "none" if is_free else "in_doubt", "note": "The export does not have it."}
    told = (f"{each.column} as {each.theirs!r}, not {each.ours!r}" for each in finding.differences)
    note = f"The export has {'; '.join(told) or f'it {len(finding.records)} times'}."
    return {"effect": "in_doubt", "note": note[:_NOTE_CHARACTERS], "is_there": True}
