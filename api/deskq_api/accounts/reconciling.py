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
from deskq_schemas.template import cell, column_key, line_within, lines_in
from deskq_sheets.meanings import Ambiguous, Column
from deskq_sheets.past_results import output_columns

_NOTE_CHARACTERS = 500


@dataclass(frozen=True, slots=True)
class Row:
    """No more of a job than is needed, since there may be very many."""

    number: int
    as_read: Fields
    values: dict[str, str]
    lines: list[dict[str, str]]
    """Each with those of the columns that are not its head's."""
    is_in_reach: bool

    @classmethod
    def of(cls, job: Job, request: ReconcileRequest, is_in_reach: bool) -> Self:
        number, names = job.row_number or job.position or 0, [*request.match, *request.compare]
        outputs = dict.fromkeys(name for name in names if name.startswith("output."))
        given = outputs | (job.row or {}) | (output_columns(job.output) if is_in_reach else {})
        lines, place = lines_in(job.row), f"row {number}"
        keys = {column_key(name) for line in lines for name in line}
        of_lines = [name for name in names if column_key(name) in keys]
        values = _values(given, [name for name in names if name not in of_lines], place)
        blanks = dict.fromkeys(name for name in of_lines if name not in given)
        lines = [_values(line_within(given | blanks, line), of_lines, place) for line in lines]
        return cls(number, as_read(job), values, lines, is_in_reach)

    def texts_in(self, column: str) -> list[str]:
        return [each[column] for each in (self.values, *self.lines) if column in each]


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
        self._pairs = [
            self._columns(*pair)
            for pairs in (request.match, request.compare)
            for pair in pairs.items()
        ]
        # A line's column cannot tell a record, so it is only compared.
        self._matched = [
            (ours, theirs)
            for ours, theirs in self._pairs[: len(request.match)]
            if all(ours.name in row.values for row in rows)
        ]

    def _columns(self, ours: str, theirs: str) -> tuple[Column, Column]:
        stated = self._request.date_order, self._request.decimal_mark
        texts = {text for row in self._rows for text in row.texts_in(ours)}
        return (
            Column(ours, "the batch", texts, *stated),
            Column(theirs, "the export", {record[theirs] for record in self._records}, *stated),
        )

    def findings(self) -> Iterator[tuple[str, Finding]]:
        """One for each row, with its kind."""
        matches = list(zip(self._rows, self._places(), strict=True))
        is_by_line = _is_by_line(matches)
        for row, places in matches:
            yield self._finding(row, places, row.lines if is_by_line and row.lines else [{}])

    def _places(self) -> Iterator[list[int]]:
        """For each row, those of the records that match it."""
        places, rows_of_keys = defaultdict(list), dict[Hashable, Row]()
        for place, record in enumerate(self._records):
            places[tuple(b.meaning(record[b.name], a) for a, b in self._matched)].append(place)
        for row in self._rows:
            key = tuple(a.meaning(row.values[a.name], b) for a, b in self._matched)
            if not any(row.values[a.name].strip() for a, _ in self._matched):
                raise Invalid(f"row {row.number}: has no value to be matched by, beside its lines'")
            if (twin := rows_of_keys.setdefault(key, row)) is not row:
                raise Invalid(
                    f"Rows {twin.number} and {row.number} cannot be told apart by "
                    f"{', '.join(self._request.match)}. Match by more columns."
                )
            yield places.get(key, [])

    def _finding(
        self, row: Row, places: Sequence[int], lines: Sequence[Mapping[str, str]]
    ) -> tuple[str, Finding]:
        """The export should have a record for each of the `lines`."""
        is_doubled = len(places) > len(lines) and len(places) % len(lines) == 0
        records = [] if is_doubled else [self._records[place] for place in places]
        found = [each for record in records for each in self._differences(row.values, record)]
        differences = [*dict.fromkeys(found), *(self._of_lines(lines, records) if records else ())]
        kind = "doubled" if is_doubled else "different" if differences else "confirmed"
        numbers, job = [self._numbers[place] for place in places], row.as_read["job"]
        finding = Finding(job=job, row=row.number, records=numbers, differences=differences)
        return kind if places else "missing", finding

    def _of_lines(
        self, lines: Sequence[Mapping[str, str]], records: list[dict[str, str]]
    ) -> Iterator[Difference]:
        """In whatever order the export has them."""
        if len(lines) != len(records):
            yield Difference(column="lines", ours=str(len(lines)), theirs=str(len(records)))
        left, unpaired = list(records), []
        for number, line in enumerate(lines, 1):
            twin = next((each for each in left if not self._differences(line, each)), None)
            if twin is None:
                unpaired.append((number, line))
            else:
                left.remove(twin)
        for (number, line), record in zip(unpaired, left, strict=False):
            yield from (
                d.model_copy(update={"line": number}) for d in self._differences(line, record)
            )

    def _differences(
        self, values: Mapping[str, str], record: Mapping[str, str]
    ) -> list[Difference]:
        return [
            Difference(column=a.name, ours=values[a.name], theirs=record[b.name])
            for a, b in self._pairs
            if a.name in values and not a.agrees(values[a.name], b, record[b.name])
        ]


def _is_by_line(matches: Sequence[tuple[Row, Sequence[int]]]) -> bool:
    """Whether the export has a record for each line, and not one for each row."""
    if any(line for row, _ in matches for line in row.lines):
        return True
    long = [(row, len(places)) for row, places in matches if len(row.lines) > 1]
    fitting = [row for row, found in long if found == len(row.lines)]
    if len({len(row.lines) for row in fitting}) > 1:  # which no doubling would bring about
        return True
    if fitting and not any(found == 1 for _, found in long):
        raise Invalid(
            f"Row {fitting[0].number} is in the export as often as it has lines. Compare one of "
            "the lines' columns too, or take an export that has no lines."
        )
    return False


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
    told = (f"{each.place} as {each.theirs!r}, not {each.ours!r}" for each in finding.differences)
    note = f"The export has {'; '.join(told) or f'it {len(finding.records)} times'}."
    return {"effect": "in_doubt", "note": note[:_NOTE_CHARACTERS], "is_there": True}
