"""Between the schemas' models and the flat hashes that Lua works on."""

import json
import secrets
from datetime import UTC, datetime, timedelta
from typing import Any

from deskq_schemas.job import Job, JobRequest
from deskq_store.wakeups import pool_queue, worker_queue

Fields = dict[str, Any]

_EPOCH = datetime.fromtimestamp(0, UTC)
_COPIED = (
    "id",
    "status",
    "worker",
    "attempt",
    "cancel_requested",
    "retry_of",
    "retried_by",
    "step_count",
)


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


def moment(milliseconds: str | int) -> datetime:
    return _EPOCH + timedelta(milliseconds=int(milliseconds))


def job_fields(request: JobRequest) -> Fields:
    """A new job's record: its spec, and beside it the few values that Lua decides by."""
    return {
        "id": new_id("job"),
        "spec": request.model_dump_json(exclude_none=True),
        "queue": worker_queue(request.on_worker) if request.on_worker else pool_queue(request.pool),
        "priority": request.priority,
        "expires_ms": request.expires_in_seconds * 1000,
        "max_attempts": request.max_attempts,
    }


def read_job(fields: Fields) -> Job:
    times = ("created_at", "started_at", "finished_at")
    return Job.model_validate(
        {
            **json.loads(fields["spec"]),
            **json.loads(fields.get("ending", "{}")),
            **{name: fields[name] for name in _COPIED if name in fields},
            **{name: moment(fields[name]) for name in times if name in fields},
            "acted": int(fields.get("actions", 0)) > 0,
            "usage": json.loads(fields.get("usage", "{}")),
        }
    )
