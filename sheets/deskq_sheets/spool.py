"""Jobs that wait on disk. A table's headings need all of its rows, which may not fit in memory."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from deskq_schemas.job import Job


@dataclass(frozen=True)
class Spool:
    """It can be gone through any number of times."""

    path: Path

    def extend(self, jobs: Iterable[Job]) -> None:
        with self.path.open("ab") as file:
            for job in jobs:
                file.write(job.model_dump_json(exclude_defaults=True).encode() + b"\n")

    def __iter__(self) -> Iterator[Job]:
        with self.path.open("rb") as lines:
            yield from map(Job.model_validate_json, lines)


@contextmanager
def spooled(jobs: Iterable[Job]) -> Iterator[Spool]:
    with tempfile.TemporaryDirectory(prefix="deskq-results-") as folder:
        spool = Spool(Path(folder, "jobs"))
        spool.extend(jobs)
        yield spool
