"""Addresses that are told of events."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field, HttpUrl

from deskq_schemas.base import Record, Request, Timestamp
from deskq_schemas.job import is_web_address

EventType = Literal[
    "job.ended",
    "job.settled",
    "job.needs_input",
    "batch.ended",
    "batch.paused",
    "worker.unhealthy",
    "schedule.skipped",
]
EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)


def _web_address(url: str) -> str:
    if not is_web_address(url):
        raise ValueError("must be an http(s) URL")
    HttpUrl(url)
    return url


class WebhookRequest(Request):
    url: Annotated[str, Field(max_length=2_000), AfterValidator(_web_address)]
    events: list[EventType] = Field(list(EVENT_TYPES), min_length=1, max_length=20)


class Delivery(Record):
    """One try. What the receiver said is never kept."""

    event_id: str
    type: str
    subject: str
    tries: int
    problem: str | None = None
    """Null if it was accepted."""
    at: Timestamp


class Webhook(Record):
    id: str
    url: str
    events: list[str]
    waiting: int = 0
    dropped: int = 0
    """Events that met a full outbox, or were tried for a whole day."""
    deliveries: list[Delivery] = []
    """The latest, newest first."""
    created_at: Timestamp


class NewWebhook(Webhook):
    secret: str = Field(repr=False)
    """Shown only this once."""
