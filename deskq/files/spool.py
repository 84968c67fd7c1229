"""Jobs that wait on disk. A table's headings need all of its rows, which may not fit in memory."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from deskq_schemas.job import Job


@dataclass(frozen=True)
class _Spool:
    path: Path

    def __iter__(self) -> Iterator[Job]:
        with self.path.open("rb") as lines:
            yield from map(Job.model_validate_json, lines)


@contextmanager
def spooled(jobs: Iterable[Job]) -> Iterator[Iterable[Job]]:
    """They can be gone through any number of times."""
    with tempfile.TemporaryDirectory(prefix="deskq-results-") as folder:
        with (path := Path(folder, "jobs")).open("wb") as file:
            file.writelines(
                job.model_dump_json(exclude_defaults=True).encode() + b"\n" for job in jobs
            )
        yield _Spool(path)
