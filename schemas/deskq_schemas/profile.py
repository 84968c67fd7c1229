"""A browser's sign-ins, kept under a name."""

from deskq_schemas.base import Record, Timestamp


class Profile(Record):
    name: str
    size: int
    """In bytes, packed."""
    saved_at: Timestamp
    saved_by: str
    """A job's id."""
