"""A person at a job's desktop."""

from typing import Annotated, Literal

from pydantic import Field

from deskq_schemas import limits
from deskq_schemas.base import Request
from deskq_schemas.job import Job

Fraction = Annotated[float, Field(ge=0, le=1)]
Notches = Annotated[int, Field(ge=-20, le=20)]


class Takeover(Job):
    control: str
    """Goes with each input on the job's live socket."""


class Handback(Request):
    message: str | None = Field(None, max_length=limits.MESSAGE_CHARACTERS)
    """For the model."""
    control: str | None = Field(None, max_length=64)
    """If given, nobody else may have control, not even with the same key."""


class PersonsInput(Request):
    """A message on the live socket. Its parts are performed in this order, and any may be left
    out. With none, it only tells whose control the socket carries."""

    control: str = Field(max_length=64)
    x: Fraction | None = None
    y: Fraction | None = None
    keys: list[Annotated[str, Field(max_length=32)]] = Field([], max_length=6, repr=False)
    """A shortcut, or else what is held for a button or a scroll."""
    down: Literal["left", "middle", "right"] | None = None
    up: Literal["left", "middle", "right"] | None = None
    scroll_right: Notches = 0
    scroll_down: Notches = 0
    text: str = Field("", max_length=limits.PASTED_CHARACTERS, repr=False)
    secret: str | None = Field(None, max_length=200)
    """In a taught row, in place of `text`: the name of a secret to type, or of its seed."""
