"""A job's optional fields, for type checkers and editors. The API is what validates them."""

from typing import Any, Literal, TypedDict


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
    launch: list[str] | None
    sites: list[str] | None
    profile: str | None
    by_person: bool
    output_schema: dict[str, Any] | None
    expect: list[dict[str, str]] | None
    secrets: dict[str, str] | None
    files: dict[str, str] | None
    collect: list[str] | None
    metadata: dict[str, Any] | None


class JobFields(DefaultFields, total=False):
    max_cost: float | None
