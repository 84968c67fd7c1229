"""What the model has cost. It outlives the agent, so that an interrupted job is billed too."""

from dataclasses import dataclass, field

from deskq_schemas.step import Retry
from deskq_schemas.usage import Usage


@dataclass
class Effort:
    usage: Usage = field(default_factory=Usage)
    retries: list[Retry] = field(default_factory=list)
    model_ms: float = 0


class Meter:
    def __init__(self, earlier_attempts: Usage) -> None:
        self.total = earlier_attempts
        self.since_last_step = Effort()

    def spend(self, usage: Usage) -> None:
        self.total += usage
        self.since_last_step.usage += usage

    def take(self) -> Effort:
        """The effort that a new step is to hold."""
        effort, self.since_last_step = self.since_last_step, Effort()
        return effort
