"""Many jobs that are accepted, braked and reported together."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from deskq_schemas import limits
from deskq_schemas.account import Effect
from deskq_schemas.base import Prose, Record, Request, Timestamp
from deskq_schemas.job import Cost, JobDefaults, JobOptions, Status
from deskq_schemas.replay import ReplayMode, ReplayReport
from deskq_schemas.usage import Usage

ID_PREFIX = "batch_"


class BatchRequest(Request):
    """Either `jobs`, or a `template` with `rows` or `from_batch`."""

    checks_one_by_one = ("jobs", "rows", "row_numbers", "line_numbers", "row_files")

    jobs: list[Any] | None = Field(None, min_length=1, max_length=limits.BATCH_JOBS)
    template: Prose | None = None
    rows: list[Any] | None = Field(None, min_length=1, max_length=limits.BATCH_JOBS)
    row_numbers: list[int] | None = None
    """For each row or job, its number in the file that it came from."""
    line_numbers: list[list[int]] | None = None
    """The same for each row's `lines`."""
    from_batch: str | None = Field(None, max_length=100)
    """Its rows are those of that batch, each once it is done."""
    each: str | None = Field(None, min_length=1, max_length=200)
    """With `from_batch`: a list in the output, each of whose items becomes a row."""
    row_files: list[Any] | None = None
    """For each row, `files` of its own."""
    optional: list[str] = Field([], max_length=1_000)
    """The columns that may be empty."""
    defaults: JobDefaults = JobDefaults()
    include_acted: bool = False
    """Whether to take the keys of jobs that failed or were cancelled after acting."""
    again: bool = False
    """Whether to run rows that an earlier batch without keys has run."""
    max_cost: Cost | None = None
    max_concurrent: int | None = Field(None, ge=1, le=limits.BATCH_JOBS)
    pause_after_failures: int | None = Field(5, ge=0, le=limits.BATCH_JOBS)
    """In a row. Null or 0 for never."""
    replay: ReplayMode | None = None
    taught: bool = False
    """Whether a person does the rows that replay learns from. It implies a `replay` of full."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        sources = sum(field is not None for field in (self.jobs, self.rows, self.from_batch))
        if sources != 1 or (self.jobs is None) == (self.template is None):
            raise ValueError(
                "needs either jobs, or a template and rows, or a template and from_batch"
            )
        if self.each and not self.from_batch:
            raise ValueError("each: needs from_batch")
        if (self.replay or self.taught) and self.jobs:
            name = "replay" if self.replay else "taught"
            raise ValueError(f"{name}: needs a template and rows, so that rows can be compared")
        if self.taught and (self.defaults.output_schema or self.defaults.by_person):
            raise ValueError("taught: goes with neither output_schema nor by_person")
        for name in ("row_numbers", "line_numbers", "row_files"):
            if (each := getattr(self, name)) and len(each) != len(self.rows or self.jobs or ()):
                raise ValueError(f"{name}: needs one entry for each row")
        return self

    @model_validator(mode="before")
    @classmethod
    def _replays_what_is_taught(cls, given: Any) -> Any:
        is_implied = isinstance(given, dict) and given.get("taught") and not given.get("replay")
        return given | {"replay": "full"} if is_implied else given

    @field_validator("defaults", mode="before")
    @classmethod
    def _from_options(cls, given: Any) -> Any:
        return given.model_dump(exclude_unset=True) if isinstance(given, JobOptions) else given


class BatchRetry(Request):
    include_acted: bool = False


class BatchResume(Request):
    max_cost: Cost | None = None
    """In place of the one that it has."""


class RetryReport(Record):
    taken: int = 0
    left_acted: int = 0
    """Failed rows that are in doubt."""
    left_superseded: int = 0
    """Failed rows whose keys other jobs now hold."""


class RowPreview(Record):
    """A row that an earlier job bears on."""

    position: int
    row: int
    """Its number in its file, or else its position."""
    verdict: Literal["held", "repeat", "correct", "move"] | str
    """It would be left out, have the batch refused, or take the place of a row that has not
    started, with other values or with the same."""
    job: str
    batch: str | None = None
    status: Status
    effect: Effect | str | None = None
    changed: bool = False

    @property
    def repetition(self) -> str:
        """In words, for a repeat."""
        return f"has been {'run' if self.effect else 'submitted'} before, in {self.batch}"


class BatchPreview(Record):
    total: int
    """The rows that would run."""
    rows: list[RowPreview]
    tasks: list[str] = []
    """With `from_batch`, those of the rows that are done so far."""


class Batch(Record):
    id: str
    title: str
    """The start of its template, or of its first task."""
    total: int
    """Its own jobs, without the rows that were `already` there."""
    already: int = 0
    """Rows that were left out because their keys were held."""
    changed_rows: list[int] = []
    """Of those, the first hundred whose values have changed since, by their numbers."""
    from_batch: str | None = None
    each: str | None = None
    awaits_rows: bool = False
    """Whether its `total` may grow, because the batch that it follows has not ended."""
    counts: dict[Status, int]
    effects: dict[str, int] = {}
    """Of its rows that have ended, with those that were `already` there."""
    lookups_due: int = 0
    files_missing: int = 0
    """Those that its jobs were to collect, and that have not been stored."""
    errors: dict[str, int]
    """The failed jobs, by error code."""
    usage: Usage
    """Of its ended jobs, with those that were retried."""
    jobs_per_minute: float | None = None
    """Over its last 50 endings, while it is under way. Null in a list."""
    hint: str | None = None
    """Why none of its queued jobs is being taken. Null in a list."""
    paused: bool
    pause_reason: str | None
    paused_at: str | None = None
    """The batch to resume: this one, or one that it follows and waits for."""
    max_concurrent: int | None
    pause_after_failures: int | None
    max_cost: float | None = None
    submitted_by: str | None = None
    cancelled: bool = False
    """Whether someone has cancelled it."""
    last_retry: RetryReport | None = None
    replay: ReplayMode | str | None = None
    taught: bool = False
    replay_report: ReplayReport | None = None
    """Of its ended jobs."""
    created_at: Timestamp
    finished_at: Timestamp | None

    @property
    def ended(self) -> bool:
        return self.finished_at is not None

    @property
    def is_at_rest(self) -> bool:
        """Whether nothing more will happen without a person."""
        return self.ended or (self.paused and not self.counts["running"])
