"""What workers and the API say to each other. It is no part of the public surface."""

from typing import Annotated, Self

from pydantic import Field, Json, model_validator

from deskq_schemas.base import Name, Record
from deskq_schemas.decision import Decision, PendingKind
from deskq_schemas.errors import DeskqError
from deskq_schemas.job import ERROR_CODES, Ending, Job
from deskq_schemas.step import Retry, Step
from deskq_schemas.usage import Usage
from deskq_schemas.worker import WorkerProfile

PROTOCOL = "2"
"""Raised by any change that a worker or an API of the last one could not work with."""
PROTOCOL_HEADER = "Deskq-Protocol"
TOKEN_HEADER = "Deskq-Token"


class ApiRefused(DeskqError):
    pass


class LeaseLost(ApiRefused):
    """The token does not hold the job, or no longer does."""


class CancelRequested(ApiRefused):
    """The job is being cancelled, so no further step is recorded."""


class Member(Record):
    name: Name
    instance: str = Field(min_length=16, max_length=64)
    """New with each process, so that two cannot share a name."""


class Heartbeat(Member):
    profile: WorkerProfile
    pools: list[Name] = Field(max_length=100)
    """With none, it serves those of its key."""
    offers: list[Annotated[str, Field(pattern=r"^[a-z]+:[A-Za-z0-9_.-]{1,64}$")]]
    trouble: str | None = None


class Standing(Record):
    paused: bool
    has_work: bool
    """Whether a job waits for it, in case no wake-up gets through."""
    lease_seconds: float
    last_deletion: int = 0
    """When that was. Once it changes, the worker asks which of its leftovers are to go."""
    pools: list[str]
    queues: list[str]
    redis_url: str = Field(repr=False)
    """With a user who can take the wake-ups of those queues."""


class JobIds(Record):
    ids: list[Annotated[str, Field(max_length=200)]] = Field(max_length=1_000)


class Claim(Member):
    token: str = Field(min_length=32, max_length=64, repr=False)
    """The worker makes it up, so that asking again gives the same job."""


class Pause(Member):
    reason: str


class Hold(Record):
    lease_seconds: float


class Terms(Hold):
    pools: list[str] | None
    """Those that the key is for."""


class Renew(Record):
    held_up: str | None = None
    """The job's `hint` while it runs."""


class Renewal(Hold):
    cancel_requested: bool
    decision: Decision | Json[Decision] | None = None
    """On the step that last waited."""
    seconds_to_decide: float | None = None
    """What is left of them, while a step waits."""
    is_watched: bool = False
    taken_over: bool = False
    control: str | None = Field(None, repr=False)
    """Of the person whose input is to be performed."""


class StepReport(Record):
    """A new step, or the latest one again."""

    step: Step
    usage: Usage = Usage()
    """The job's total so far."""
    acts: bool = False
    asks: PendingKind | None = None
    """What it waits for. A renewal brings the decision."""
    message: str | None = None


class History(Record):
    """Of the jobs that one retries, and of its own earlier attempts."""

    steps: list[Step] = []
    last_try: Job | None = None
    """Unless an attempt of its own has taken steps since."""


class Finish(Record):
    ending: Ending
    usage: Usage = Usage()
    model_ms: float = 0
    """That of a last request which became no step."""

    @model_validator(mode="after")
    def _names_a_cause(self) -> Self:
        code = self.ending.error and self.ending.error.code
        if code not in (ERROR_CODES if self.ending.status == "failed" else [None]):
            raise ValueError("a failure needs a known error code, and nothing else takes one")
        return self


class GiveBack(Record):
    """The trouble is the worker's. The job is queued again unless that would repeat an action."""

    why: str
    usage: Usage = Usage()
    retries: list[Retry] = []
