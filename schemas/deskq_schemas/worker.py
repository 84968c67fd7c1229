"""A worker, as the fleet sees it."""

from typing import Literal

from deskq_schemas.base import Record, Timestamp

WorkerState = Literal["idle", "busy", "paused", "unhealthy", "offline"]


class ScreenSize(Record):
    width: int
    height: int


class WorkerProfile(Record):
    """What a worker says of itself."""

    host: str
    model: str
    dialect: str
    virtual: bool
    unattended: bool = True
    """If not, each action of each job needs approval."""
    screen: ScreenSize | None = None
    version: str | None = None


class Worker(WorkerProfile):
    name: str
    pools: list[str]
    offers: list[str] = []
    """It takes a job only if all that the job `requires` is here."""
    key: str | None = None
    """The name of its key, unless that has been withdrawn."""
    state: WorkerState | str
    paused: bool
    """Also true of a busy worker that will take no further job."""
    reason: str | None = None
    job: str | None = None
    last_job: str | None = None
    """The one in hand, or else the one before."""
    last_seen_at: Timestamp
    lost_at: Timestamp | None = None
    """When a process of this name was last heard from before it died."""
