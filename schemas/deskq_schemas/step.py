"""A step: one thing that was asked of the desktop, and what came of it."""

from typing import Any, Literal, get_args

from deskq_schemas.base import Record, Timestamp
from deskq_schemas.decision import Verdict
from deskq_schemas.usage import Usage

Outcome = Literal["done", "failed", "refused", "skipped", "unknown"]
Source = Literal["model", "replay", "person"]
FaultKind = Literal[
    "context_length_exceeded",
    "invalid_tool_call",
    "rate_limited",
    "unavailable",
    "no_access",
    "rejected",
]
RETRY_KINDS = (*get_args(FaultKind), "screen_changed")


class Retry(Record):
    """A model request that had to be made again before this step."""

    kind: str
    message: str
    waited_ms: int = 0


class Timings(Record):
    model_ms: float = 0
    person_ms: float = 0
    action_ms: float = 0
    settle_ms: float = 0
    capture_ms: float = 0


class Target(Record):
    """What an action was aimed at."""

    role: str
    label: str


class Step(Record):
    number: int
    attempt: int
    source: Source | str = "model"
    """Who proposed it."""
    tool: str
    arguments: dict[str, Any]
    points: list[tuple[float, float]] = []
    """Where the action aims, as fractions of the screenshot's width and height."""
    target: Target | None = None
    note: str | None = None
    decision: Verdict | Literal["waiting"] | str | None = None
    """A person's, if one was asked."""
    decided_by: str | None = None
    """A key's name."""
    outcome: Outcome | str | None = None
    """Null while the action waits or is under way."""
    result: str | None = None
    sent: bool = False
    """Whether it may have sent a form, and so has a picture from before and one from after."""
    retries: list[Retry] = []
    timings: Timings = Timings()
    usage: Usage = Usage()
    created_at: Timestamp

    @property
    def is_evidence(self) -> bool:
        """Whether it may have sent something, so that its pictures are kept with the job."""
        return bool(self.sent) or self.outcome == "unknown"
