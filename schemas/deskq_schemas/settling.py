"""A person's word on what became of a row, and the application's."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from deskq_schemas import limits
from deskq_schemas.base import Record, Request
from deskq_schemas.job import ErrorCode, small

DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal[".", ","]
Columns = Annotated[dict[str, str], Field(max_length=limits.RECONCILED_COLUMNS)]


class _Word(Request):
    done: bool
    note: str | None = Field(None, max_length=limits.MESSAGE_CHARACTERS)


class Resolution(_Word):
    output: Annotated[Any, AfterValidator(small)] = None
    settlements_seen: int | None = Field(None, ge=0, le=1_000)
    """If given, it is refused once the job has more `settlements` than that."""

    @model_validator(mode="after")
    def _has_output_only_if_done(self) -> Self:
        if self.output is not None and not self.done:
            raise ValueError("output: is only for work that is done")
        return self


class BatchResolution(_Word):
    """For all of a batch's rows that are in doubt."""

    error: ErrorCode | None = None
    """Only for those that failed in this way."""


class ReconcileRequest(Request):
    checks_one_by_one = ("records", "record_numbers")

    records: list[dict[str, Any]] = Field(max_length=limits.RECONCILED_RECORDS)
    """The application's export."""
    record_numbers: list[int] | None = None
    """For each, its number in the file that it came from."""
    match: Columns = Field(min_length=1)
    """The columns that tell which record is a row's: by the row's, the record's."""
    compare: Columns = {}
    release_missing: bool = False
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    """These two are for a column whose own values do not tell."""

    @model_validator(mode="after")
    def _numbers_each_record(self) -> Self:
        if self.record_numbers and len(self.record_numbers) != len(self.records):
            raise ValueError("record_numbers: needs one entry for each record")
        return self


class Difference(Record):
    column: str
    ours: str
    theirs: str
    line: int | None = None
    """Which of the row's lines, from 1."""

    @property
    def place(self) -> str:
        return f"{self.column} of line {self.line}" if self.line else self.column


class Finding(Record):
    job: str
    row: int
    """Its number in its file, or else its position in the batch."""
    records: list[int] = []
    """The numbers of those that match it."""
    differences: list[Difference] = []


class Reconciliation(Record):
    confirmed: list[Finding] = []
    missing: list[Finding] = []
    doubled: list[Finding] = []
    different: list[Finding] = []
    others: int = 0
    """Records that match no row."""

    @property
    def agrees(self) -> bool:
        return not (self.missing or self.doubled or self.different)
