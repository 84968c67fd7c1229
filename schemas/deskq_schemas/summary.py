from deskq_schemas.base import Record
from deskq_schemas.job import Status
from deskq_schemas.usage import Usage


class Summary(Record):
    """All the jobs that are kept, in figures."""

    counts: dict[Status, int]
    effects: dict[str, int] = {}
    """The ended jobs that have not been run again."""
    errors: dict[str, int]
    """The failed jobs, by error code."""
    retried: dict[str, int] = {}
    """Of those, the ones that have been run again."""
    usage: Usage
    """Of every job that there has ever been."""
    partial: bool = False
    """For a limited key. It counts that key's running and waiting jobs, and nothing else."""
