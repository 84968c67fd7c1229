"""Where the agent reports, and how it says that a job cannot go on."""

from typing import Protocol

from deskq_schemas.expectation import Check
from deskq_schemas.job import Ending, ErrorCode
from deskq_schemas.step import Retry, Step
from deskq_schemas.usage import Usage
from deskq_worker.desktop.protocol import Screenshot


class JobFailure(Exception):
    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.ending = Ending.failure(code, message)


class Journal(Protocol):
    usage: Usage
    """The job's total. The agent adds to it."""
    retries: list[Retry]
    """Those that no step holds yet. The agent adds to it."""
    model_ms: float
    """The time in the model that no step holds yet. The agent adds to it."""
    checks: list[Check]
    """How the job's `expect` last came out."""
    last_screen: Screenshot | None
    step_count: int
    has_acted: bool
    """In this attempt."""

    async def record(self, step: Step, seen: Screenshot, *, acts: bool) -> None:
        """Return once the step is durable. Its action may be performed then, and not before."""

    def amend(self, step: Step, *, acts: bool) -> None:
        """Rewrite the latest step. It is written before anything that comes later."""
