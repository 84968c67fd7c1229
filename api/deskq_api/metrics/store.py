"""Figures about the fleet. They are kept in Redis, so every API process gives the same ones.

A total is named KIND:LABEL, such as "usage:requests", "retries:rate_limited" or "step_seconds:2.5".
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import get_args

from deskq_api.redis.database import Database
from deskq_schemas.job import ERROR_CODES
from deskq_schemas.step import RETRY_KINDS, Outcome, Retry, Step
from deskq_schemas.summary import Summary
from deskq_schemas.usage import Usage

BUCKETS = (0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 20.0, 40.0, 80.0, 160.0, math.inf)

Totals = defaultdict[str, dict[str, float]]
"""By kind, and then by label."""


@dataclass(frozen=True)
class QueueFigures:
    depth: int = 0
    held: int = 0
    oldest_ms: int = 0


def measures_of_retries(retries: Iterable[Retry]) -> dict[str, float]:
    return {**Counter(f"retries:{retry.kind}" for retry in retries if retry.kind in RETRY_KINDS)}


def measures_of_time(name: str, milliseconds: float) -> dict[str, float]:
    """Empty for what never took place, such as the request of a call's later action."""
    if not milliseconds:
        return {}
    bucket = next(bound for bound in BUCKETS if milliseconds / 1000 <= bound)
    return {f"{name}_seconds:{bucket}": 1, f"{name}_seconds:sum": milliseconds / 1000}


def measures_of_step(step: Step) -> dict[str, float]:
    """What a step that has its outcome adds to the totals."""
    spent = step.timings
    whole_ms = spent.model_ms + spent.action_ms + spent.settle_ms + spent.capture_ms
    return {
        f"steps:{step.outcome if step.outcome in get_args(Outcome) else 'unknown'}": 1,
        **measures_of_retries(step.retries),
        **measures_of_time("step", whole_ms),
        **measures_of_time("model", spent.model_ms),
    }


def read_totals(stored: Mapping[str, str]) -> Totals:
    totals: Totals = defaultdict(dict)
    for name, amount in stored.items():
        kind, _, label = name.partition(":")
        totals[kind][label] = float(amount)
    return totals


async def summarise(database: Database) -> tuple[Summary, Totals]:
    found = await database.run("summarise", error_codes=ERROR_CODES)
    totals = read_totals(found["totals"])
    errors = {code: jobs for code, jobs in found["errors"].items() if jobs}
    retried = {code: int(jobs) for code, jobs in found["retried"].items()}
    usage = Usage.model_validate(totals["usage"])
    return Summary(
        counts=found["counts"],
        effects=found["effects"],
        errors=errors,
        retried=retried,
        usage=usage,
    ), totals


async def measure_queues(database: Database) -> dict[str, QueueFigures]:
    found = await database.run("measure_queues")
    return {queue: QueueFigures(**figures) for queue, figures in found.items()}
