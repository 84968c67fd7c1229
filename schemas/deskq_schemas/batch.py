"""Many jobs that are accepted, braked and reported together."""

from typing import Any, Self

from pydantic import Field, model_validator

from deskq_schemas import limits
from deskq_schemas.base import Prose, Record, Request, Timestamp
from deskq_schemas.job import JobOptions, Status
from deskq_schemas.replay import ReplayMode, ReplayReport
from deskq_schemas.usage import Usage

ID_PREFIX = "batch_"


class BatchRequest(Request):
    """Either `jobs`, or a `template` with `rows`."""

    checks_one_by_one = ("jobs", "rows")

    jobs: list[Any] | None = Field(None, min_length=1, max_length=limits.BATCH_JOBS)
    template: Prose | None = None
    rows: list[Any] | None = Field(None, min_length=1, max_length=limits.BATCH_JOBS)
    defaults: JobOptions = JobOptions()
    max_concurrent: int | None = Field(None, ge=1, le=limits.BATCH_JOBS)
    pause_after_failures: int | None = Field(5, ge=0, le=limits.BATCH_JOBS)
    """In a row. Null or 0 for never."""
    replay: ReplayMode | None = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        given = tuple(field is not None for field in (self.jobs, self.template, self.rows))
        if given not in ((True, False, False), (False, True, True)):
            raise ValueError("needs either jobs, or a template and rows")
        if self.replay and self.jobs:
            raise ValueError("replay: needs a template and rows, so that rows can be compared")
        return self


class BatchRetry(Request):
    include_acted: bool = False


class Batch(Record):
    id: str
    title: str
    """The start of its template, or of its first task."""
    total: int
    counts: dict[Status, int]
    errors: dict[str, int]
    """The failed jobs, by error code."""
    usage: Usage
    """Of its ended jobs, with those that were retried."""
    paused: bool
    pause_reason: str | None
    max_concurrent: int | None
    pause_after_failures: int | None
    replay: ReplayMode | None = None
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
