from deskq_schemas.base import Record, Timestamp


class Storage(Record):
    """The health of Redis and the blob store."""

    problems: list[str]
    """Each says what is wrong. There are none while all is well."""
    jobs: int
    redis_bytes: int
    redis_most_bytes: int | None
    """Its maxmemory."""
    redis_losses: int
    """How often it has gone back in time."""
    backed_up_at: Timestamp | None
    """When the latest whole backup was begun."""
