"""A batch's jobs, made ready for Redis."""

import json
from collections.abc import Iterator, Sequence

from pydantic_core import to_json

from deskq_api.jobs.records import Place, Spec, file_ids, job_fields, queue_of
from deskq_api.redis.records import Fields
from deskq_schemas import limits

_CHUNK_JOBS = 1_000
_CHUNK_BYTES = 1_000_000
_BYTES_BESIDE_A_JOB = 1_200  # its indexes, and Redis's own overhead
_IDENTITY = "key", "digest", "mark", "row_number"
# Lua and a search look for these in a job's own spec. Other defaults are stored once for all jobs.
_NEVER_SHARED = "pool", "on_worker", "profile", "key"


class Packed:
    def __init__(self, defaults: Spec, columns: Sequence[str] = ()) -> None:
        self._shared = {name: defaults[name] for name in defaults if name not in _NEVER_SHARED}
        if columns:
            self._shared["row"] = list(columns)
        self.jobs: list[str] = []
        self.identities: list[Fields] = []
        """Of each job, what tells whether it has been submitted before."""
        self.queues, self.files, self.places = set[str](), set[str](), set[Place]()
        self.size = 0

    def fields_of(self, spec: Spec) -> Fields:
        return job_fields(spec, self._shared)

    def note_needs(self, spec: Spec) -> None:
        self.queues.add(queue_of(spec))
        self.files.update(file_ids(spec))
        self.places.add(Place.of(spec))

    def add(self, spec: Spec) -> None:
        fields = self.fields_of(spec)
        job = json.dumps(fields, ensure_ascii=False)
        if (size := len(job.encode())) > limits.JOB_BYTES:
            raise ValueError(f"takes more than {limits.JOB_BYTES // limits.MIB} MiB")
        self.jobs.append(job)
        self.identities.append({name: fields[name] for name in _IDENTITY if name in fields})
        self.note_needs(spec)
        self.size += size

    @property
    def shared_fields(self) -> Fields | None:
        spec = {name: value for name, value in self._shared.items() if name != "sealed"}
        sealed = {"sealed": self._shared["sealed"]} if "sealed" in self._shared else {}
        return {"spec": to_json(spec).decode(), **sealed} if self._shared else None

    @property
    def bytes_in_redis(self) -> int:
        return self.size + _BYTES_BESIDE_A_JOB * len(self.jobs)

    def chunks(self) -> Iterator[list[str]]:
        chunk: list[str] = []
        size = 0
        for job in self.jobs:
            if len(chunk) == _CHUNK_JOBS or size > _CHUNK_BYTES:
                yield chunk
                chunk, size = [], 0
            chunk.append(job)
            size += len(job)
        if chunk:
            yield chunk
