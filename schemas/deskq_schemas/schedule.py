"""A job or a batch that is submitted again and again."""

from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import Field, field_validator, model_validator

from deskq_schemas.base import Name, Record, Request, Timestamp, TimeZone
from deskq_schemas.batch import BatchRequest
from deskq_schemas.job import JobRequest


def next_time(cron: str, timezone: str, after: datetime) -> datetime | None:
    times = CronSim(cron, after.astimezone(ZoneInfo(timezone)))
    # Within an hour that the clocks repeat, the next time on the dial may have passed already.
    return next((time for time in times if time.timestamp() > after.timestamp()), None)


def needs_five(fields: int) -> str:
    return f"needs five fields, not {fields}: minute, hour, day, month and weekday"


class ScheduleRequest(Request):
    """With either `job` or `batch`."""

    name: Name
    cron: str = Field(max_length=200)
    timezone: TimeZone = "UTC"
    job: JobRequest | None = None
    batch: BatchRequest | None = None

    @field_validator("cron")
    @classmethod
    def _comes(cls, cron: str) -> str:
        if (fields := len(cron.split())) not in (5, 6):
            raise ValueError(needs_five(fields))
        try:
            if not next_time(cron, "UTC", datetime.now().astimezone()):
                raise ValueError("names a time that never comes")
        except CronSimError as error:
            raise ValueError(f"{str(error).lower()}; 0 7 * * MON-FRI is an example") from None
        return cron

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.job is None) == (self.batch is None):
            raise ValueError("needs either a job or a batch")
        if self.batch and self.batch.from_batch:
            raise ValueError("batch.from_batch: would take the same rows at every run")
        return self


class Schedule(Record):
    name: str
    cron: str
    timezone: str
    title: str
    """The start of its task or template."""
    paused: bool = False
    next_at: Timestamp | None = None
    last_at: Timestamp | None = None
    """When it last came due, or was run by hand."""
    last_run: str | None = None
    """The id of the latest job or batch that it made."""
    problem: str | None = None
    """Why nothing was submitted at `last_at`."""
    skipped: int = 0
    """How often the last run had not ended."""
    failed_runs: int = 0
    """How many of its latest runs in a row have ended with a failed job."""
    created_at: Timestamp
