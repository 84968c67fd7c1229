"""What a job asks of a person, and what the person decides."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from deskq_schemas import limits
from deskq_schemas.base import Record, Request, Timestamp

PendingKind = Literal["approval", "safety_check", "question"]
Verdict = Literal["approve", "refuse", "answer"]


class Pending(Record):
    """The step that waits. Nothing of it has been performed."""

    step: int
    kind: PendingKind | str
    message: str | None = None
    """The model's question, or the provider's warning."""
    tool: str
    arguments: dict[str, Any]
    points: list[tuple[float, float]] = []
    note: str | None = None
    screenshot: str
    """The API's path to what the model saw."""
    expires_at: Timestamp


class Decision(Request):
    step: int = Field(ge=1, le=10**9)
    decision: Verdict
    message: str | None = Field(None, max_length=limits.MESSAGE_CHARACTERS)
    """For the model."""

    @model_validator(mode="after")
    def _answers_something(self) -> Self:
        if self.decision == "answer" and not (self.message or "").strip():
            raise ValueError("an answer needs a message")
        return self
