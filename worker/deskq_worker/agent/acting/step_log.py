"""Where the executor records its steps."""

from typing import Protocol

from deskq_schemas.step import Step
from deskq_worker.desktop.protocol import Screenshot


class StepLog(Protocol):
    @property
    def attempt(self) -> int: ...

    @property
    def step_count(self) -> int: ...

    @property
    def may_act(self) -> bool:
        """Whether the job is known to be ours at this very moment."""

    async def record(self, step: Step, seen: Screenshot, *, acts: bool) -> None:
        """Return once the step is durable. Its action may be performed then, and not before."""

    def add_picture(self, screen: Screenshot, *, is_after: bool = False) -> None:
        """For the latest step: in place of the one that it was chosen on, or else of its effect."""

    def amend(self, step: Step, *, acts: bool) -> None:
        """Rewrite the latest step. It is written before anything that comes later."""
