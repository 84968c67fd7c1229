"""What is known of a job's work in the application, and how that came to be known."""

from typing import Any, Literal, get_args

from deskq_schemas.base import Record, Timestamp

Effect = Literal["none", "claimed", "confirmed", "in_doubt"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)

FOUND = "found"
"""The field of a look-up's output that holds its count."""


class Settlement(Record):
    """A change of a job's `effect` after it has ended."""

    effect: Effect | str
    how: Literal["person", "lookup", "reconciliation"] | str
    by: str
    """A key's name, or the id of a look-up."""
    note: str | None = None
    at: Timestamp


def lookup_schema(own: dict[str, Any] | None) -> dict[str, Any]:
    """A count, and with a count of one, the fields of the job's `own` output schema."""
    count = {"type": "integer", "minimum": 0, "description": "How many such records there are"}
    schema = {"type": "object", "properties": {FOUND: count}, "required": [FOUND]}
    if not (own and (fields := own.get("properties"))):
        return schema
    at_root = {name: own[name] for name in ("$schema", "$defs", "definitions") if name in own}
    rest = {name: own[name] for name in own if name not in (*at_root, "$id")}
    return (
        schema
        | at_root
        | {
            "properties": {FOUND: count} | {name: {} for name in fields},
            "if": {"properties": {FOUND: {"const": 1}}},
            "then": rest | {"properties": fields | {FOUND: {}}},
        }
    )
