"""What happens after each class of fault. The SDKs' own retries are off."""

import math
import random
from dataclasses import dataclass

from deskq_schemas.job import ErrorCode
from deskq_schemas.step import FaultKind
from deskq_worker.agent.failure import JobFailure
from deskq_worker.agent.model import Fault

_LONGEST_WAIT = 30


@dataclass(frozen=True)
class Rule:
    fails_as: ErrorCode
    retries: float = 0
    retries_once_acted: float = 0
    """A job that has acted cannot go back to the queue, so it holds on for longer."""
    first_wait: float = 0
    suspects_endpoint: bool = False
    """Whether the trouble may be the worker's rather than the job's. A probe then decides."""


# Unbounded retries end with the ladder, or with the job's deadline.
RULES: dict[FaultKind, Rule] = {
    "context_length_exceeded": Rule("context_length_exceeded", math.inf, math.inf),
    "invalid_tool_call": Rule("invalid_tool_call", 4, 4, first_wait=0.2),
    "rate_limited": Rule("model_error", math.inf, math.inf, first_wait=1, suspects_endpoint=True),
    "unavailable": Rule("model_error", 5, 14, first_wait=0.5, suspects_endpoint=True),
    "no_access": Rule("model_error", suspects_endpoint=True),
    "rejected": Rule("model_error", suspects_endpoint=True),
}
SUSPECT_KINDS = {kind for kind, rule in RULES.items() if rule.suspects_endpoint}


class ModelFailure(JobFailure):
    def __init__(self, fault: Fault) -> None:
        super().__init__(RULES[fault.kind].fails_as, str(fault))
        self.kind = fault.kind


def wait_before_retry(fault: Fault, earlier_retries: int, has_acted: bool) -> float:
    """Seconds to wait, or `ModelFailure` if the rule allows no more retries."""
    rule = RULES[fault.kind]
    if earlier_retries >= (rule.retries_once_acted if has_acted else rule.retries):
        raise ModelFailure(fault)
    backoff: float = min(_LONGEST_WAIT, rule.first_wait * 2 ** min(earlier_retries, 10))
    # The jitter comes on top of Retry-After, or a throttled fleet would come back all at once.
    return fault.retry_after + random.uniform(backoff / 2, backoff)
