"""What a job typed into a field, beside what the field then held."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from deskq_schemas.base import Record

EntryState = Literal["same", "reformatted", "accepted", "differs", "unread"]


class Entry(Record):
    step: int
    field: str | None = None
    """Its label, or else its id. Null if it is not known where the text went."""
    typed: str
    found: str | None = None
    state: EntryState | str
    reason: str | None = None
    """The model's, for accepting a difference."""


def tally(entries: Iterable[Entry]) -> str:
    """Such as "3 same, 1 reformatted"."""
    counts = Counter(entry.state for entry in entries)
    return ", ".join(f"{count} {state}" for state, count in counts.items())
