"""The names of queues. `workers.lua` explains lanes."""

from collections.abc import Iterable


def pool_queue(pool: str) -> str:
    return f"pool.{pool}"


def worker_queue(worker: str) -> str:
    return f"worker.{worker}"


def lane(queue: str, requirements: Iterable[str]) -> str:
    return "+".join([queue, *sorted(requirements)])
