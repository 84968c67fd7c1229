"""A job's optional fields, for type checkers and editors. The API is what validates them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from deskq_schemas.batch import Batch
from deskq_schemas.replay import ReplayMode


class DefaultFields(TypedDict, total=False):
    """Those that a batch gives its jobs. Its own `max_cost` is for all of them together."""

    pool: str
    on_worker: str | None
    priority: int
    model: str | None
    instructions: str | None
    max_steps: int
    timeout_seconds: int
    expires_in_seconds: int
    max_tokens_total: int | None
    images: list[str] | None
    tools: list[str] | None
    approval: Literal["none", "each"]
    decision_timeout_seconds: int
    max_attempts: int
    key: str | None
    lock: str | None
    lock_limit: int
    lookup: str | None
    lookup_after_seconds: int
    launch: list[str] | None
    sites: list[str] | None
    profile: str | None
    by_person: bool
    output_schema: dict[str, Any] | None
    expect: list[dict[str, str]] | None
    secrets: dict[str, str] | None
    files: dict[str, str] | None
    encoding: str | None
    collect: list[str] | None
    metadata: dict[str, Any] | None


class JobFields(DefaultFields, total=False):
    max_cost: float | None


class BatchFields(DefaultFields, total=False):
    template: str | None
    rows: Iterable[Mapping[str, Any]] | None
    optional: Sequence[str]
    from_batch: Batch | str | None
    each: str | None
    row_numbers: Sequence[int]
    line_numbers: Sequence[Sequence[int]]
    row_files: Sequence[Mapping[str, str]]
    max_concurrent: int | None
    pause_after_failures: int | None
    replay: ReplayMode | None
    taught: bool
    include_acted: bool
    again: bool
    max_cost: float | None
    max_cost_per_job: float | None
