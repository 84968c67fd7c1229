"""Prometheus metrics."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, get_args

from fastapi import Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString

from deskq_api.auth.access import Routes
from deskq_api.http.parameters import Use
from deskq_api.jobs.records import pool_queue
from deskq_api.metrics.store import BUCKETS, QueueFigures, Totals, measure_queues, summarise
from deskq_schemas.job import ERROR_CODES
from deskq_schemas.schedule import Schedule
from deskq_schemas.summary import Summary
from deskq_schemas.worker import Worker, WorkerState

routes = Routes(tag="health")

_ByLabel = Mapping[Any, float]


@routes.get("/metrics", "monitor", response_class=Response)
async def metrics(use: Use) -> Response:
    """Of the whole fleet, and the same from every API process."""
    summary, totals = await summarise(use.database)
    reading = _Reading(
        summary,
        totals,
        await measure_queues(use.database),
        await use.workers.all(),
        await use.schedules.all(),
        await use.blobs.takes_work(),
    )
    return Response(generate_latest(reading), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(frozen=True)
class _Reading:
    summary: Summary
    totals: Totals
    queues: Mapping[str, QueueFigures]
    workers: Sequence[Worker]
    schedules: Sequence[Schedule]
    has_blob_store: bool

    def collect(self) -> Iterable[Metric]:
        return [
            *self._queues(),
            *self._fleet(),
            *self._troubles(),
            *self._endings(),
            *self._steps(),
        ]

    def _queues(self) -> Iterator[Metric]:
        # An empty pool reads 0, so that an autoscaler can tell it from a failed scrape.
        known = {"default", *(pool for worker in self.workers for pool in worker.pools)}
        queues = {pool_queue(pool): QueueFigures() for pool in known} | {**self.queues}
        pools = {_pool_label(queue): figures for queue, figures in queues.items()}
        depths = {pool: each.depth for pool, each in pools.items()}
        ages = {pool: each.oldest_ms / 1000 for pool, each in pools.items()}
        held = {pool: each.held for pool, each in pools.items()}
        yield _gauge("queue_depth", "Jobs that wait for a worker.", "pool", depths)
        yield _gauge("queue_oldest_age_seconds", "Of the oldest of those.", "pool", ages)
        yield _gauge("queue_paused", "Queued jobs of paused batches.", "pool", held)

    def _fleet(self) -> Iterator[Metric]:
        states = Counter(worker.state for worker in self.workers)
        every_state = {state: states[state] for state in get_args(WorkerState)}
        yield _gauge("workers", "Workers.", "state", every_state)
        yield _gauge("jobs", "Jobs that are kept.", "status", self.summary.counts)

    def _troubles(self) -> Iterator[Metric]:
        blocked = {each.name: bool(each.problem) for each in self.schedules}
        yield _gauge("schedule_blocked", "1 if it last submitted nothing.", "schedule", blocked)
        meaning = "0 if this process has failed to write to it."
        yield GaugeMetricFamily("deskq_blob_store_up", meaning, self.has_blob_store)
        losses = self.totals["redis"].get("losses", 0)
        yield CounterMetricFamily("deskq_redis_losses", "Times that it went back in time.", losses)

    def _endings(self) -> Iterator[Metric]:
        ended = CounterMetricFamily("deskq_jobs_ended", "Ended jobs.", labels=["status", "error"])
        for status in ("completed", "cancelled"):
            ended.add_metric([status, ""], self.totals["ended"].get(status, 0))
        for code in ERROR_CODES:
            ended.add_metric(["failed", code], self.totals["ended"].get(code, 0))
        yield ended

    def _steps(self) -> Iterator[Metric]:
        totals, usage = self.totals, self.summary.usage
        tokens = {
            "input": usage.input_tokens,
            "cached": usage.cached_tokens,
            "cache_write": usage.cache_write_tokens,
            "output": usage.output_tokens,
        }
        yield _counter("steps", "Steps.", "outcome", totals["steps"])
        yield _histogram("step_seconds", "A step, less any wait for a person.", totals)
        yield _histogram("model_seconds", "The time to a usable reply, with retries.", totals)
        yield _counter(
            "retries", "Model requests that were made again.", "class", totals["retries"]
        )
        yield _counter("tokens", "The cache's are part of the input.", "kind", tokens)
        yield CounterMetricFamily("deskq_model_requests", "Model requests.", usage.requests)
        yield CounterMetricFamily("deskq_cost", "In the currency of the prices.", usage.cost or 0)


def _pool_label(queue: str) -> str:
    """Jobs with `on_worker` count under "worker:NAME", which no pool can be called."""
    kind, _, name = queue.partition(".")
    return name if kind == "pool" else f"{kind}:{name}"


def _gauge(name: str, meaning: str, label: str, values: _ByLabel) -> Metric:
    return _filled(GaugeMetricFamily(f"deskq_{name}", meaning, labels=[label]), values)


def _counter(name: str, meaning: str, label: str, values: _ByLabel) -> Metric:
    return _filled(CounterMetricFamily(f"deskq_{name}", meaning, labels=[label]), values)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, values: _ByLabel) -> Metric:
    for label, value in sorted(values.items()):
        family.add_metric([label], value)
    return family


def _histogram(name: str, meaning: str, totals: Totals) -> Metric:
    counts = accumulate(totals[name].get(str(bound), 0) for bound in BUCKETS)
    buckets = list(zip(map(floatToGoString, BUCKETS), counts, strict=True))
    return HistogramMetricFamily(f"deskq_{name}", meaning, buckets, totals[name].get("sum", 0))
