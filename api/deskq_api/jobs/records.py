"""Between a job and the flat hash that Lua works on."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from deskq_api.jobs.endings import ending_of
from deskq_api.redis.records import Fields, digest, moment
from deskq_schemas.account import Effect
from deskq_schemas.job import Job
from deskq_schemas.requirements import required_by

Spec = dict[str, Any]
"""A validated request, as it is stored. Its secrets are encrypted, under "sealed". Under
"digest" may be what a change of its row is told by, which is otherwise its task."""

_BESIDE_SPEC = ("sealed", "row_number", "digest", "mark")
_FORGOTTEN = '{"task": "(Its record has been removed.)"}'
_REMOVED = "Its record has been removed."
_COPIED = (
    *("id", "status", "submitted_by", "retry_of", "retried_by", "forgotten"),
    *("worker", "attempt", "step_count", "cancel_requested", "taken_over", "controlled_by"),
    *("batch", "position", "row_number", "already", "row_changed", "withdrawn", "key"),
    *("lookup_due", "lookup_job", "looks_up"),
)


class Place(NamedTuple):
    """All that a key's limits bear on."""

    pool: str
    on_worker: str | None
    profile: str | None

    @classmethod
    def of(cls, spec: Spec) -> "Place":
        return cls(spec["pool"], spec.get("on_worker"), spec.get("profile"))


def file_ids(spec: Spec) -> list[str]:
    images = [image for image in spec.get("images", ()) if not image.startswith("https://")]
    return [*images, *spec.get("files", {}).values()]


def queue_of(spec: Spec) -> str:
    on_worker = spec.get("on_worker")
    queue = worker_queue(on_worker) if on_worker else pool_queue(spec["pool"])
    return lane(queue, required_by(spec))


def job_fields(spec: Spec, shared: Mapping[str, Any] = {}) -> Fields:
    """A new job's record: its spec, and beside it the few values that Lua decides by. Whatever is
    as in `shared` is left to its batch's record, whose "row" may be the names of the columns."""
    own = dict.fromkeys(shared.keys() - spec.keys())
    own |= {name: spec[name] for name in spec if name not in shared or spec[name] != shared[name]}
    if "row" in spec and list(spec["row"]) == shared.get("row"):
        own["row"] = list(spec["row"].values())
    fields = {
        "spec": to_json({name: own[name] for name in own if name not in _BESIDE_SPEC}).decode(),
        "queue": queue_of(spec),
        "priority": spec["priority"],
        "expires_ms": spec["expires_in_seconds"] * 1000,
        "max_attempts": spec["max_attempts"],
    }
    fields |= {name: own[name] for name in (*_BESIDE_SPEC, "key") if own.get(name)}
    if "key" in spec:
        values = spec["digest" if "digest" in spec else "task"]
        fields["digest"] = hashlib.sha256(values.encode()).hexdigest()[:12]
    if "lock" in spec:
        fields |= {"lock": digest(spec["lock"]), "lock_limit": spec["lock_limit"]}
    if "lookup" in spec:
        fields["lookup_ms"] = spec["lookup_after_seconds"] * 1000
    if files := file_ids(spec):
        fields["files"] = " ".join(files)
    return fields


def read_job(fields: Fields) -> Job:
    times = ("created_at", "started_at", "finished_at")
    fields = {"created_at": fields.get("finished_at")} | fields  # a retired key keeps only one
    ending = ending_of(fields)
    if "error_code" in fields and "error" not in ending:
        ending["error"] = {"code": fields["error_code"], "message": _REMOVED}
    for artifact in ending.get("artifacts", ()):
        if artifact.get("is_due") and f"delivered:{digest(artifact['name'])}" in fields:
            artifact |= {"is_due": False, "problem": None}
    checks = ending.get("checks")
    has_files = not any(each.get("problem") for each in ending.get("artifacts", ()))
    spec = _spec_of(fields)
    acted = int(fields.get("actions", 0)) > 0 or "acted_before" in fields
    settlements = json.loads(fields.get("settlements", "[]"))
    return Job.model_validate(
        {
            **{name: value for name, value in spec.items() if value is not None},
            **ending,
            "verified": has_files and all(check["passed"] for check in checks) if checks else None,
            **{name: fields[name] for name in _COPIED if name in fields},
            **{name: moment(fields[name]) for name in times if name in fields},
            "pending": _read_pending(fields) if "pending" in fields else None,
            "hint": fields.get("held_up") if fields["status"] == "running" else None,
            "requires": fields.get("queue", "").split("+")[1:],
            "acted": acted,
            "effect": fields.get("effect") or _effect_so_far(fields["status"], acted),
            "settlements": [each | {"at": moment(each["at"])} for each in settlements],
            **({"output": json.loads(fields["output"])} if "output" in fields else {}),
            "used_model": spec.get("model") or fields.get("workers_model"),
        }
    )


def _spec_of(fields: Fields) -> Spec:
    shared = _read_shared(fields.get("shared", "{}"))
    spec: Spec = shared | from_json(fields.get("spec", _FORGOTTEN))
    if isinstance(values := spec.get("row"), list):
        # A batch that is being removed goes a moment before its jobs.
        spec["row"] = dict(zip(shared["row"], values, strict=True)) if shared else None
    return spec


_read_shared = lru_cache(4)(from_json)


def _effect_so_far(status: str, acted: bool) -> Effect:
    return "none" if not acted else "claimed" if status == "completed" else "in_doubt"


def _read_pending(fields: Fields) -> Fields:
    step = fields["step_count"]
    return {
        **json.loads(fields["pending"]),
        "step": step,
        "screenshot": f"/v1/jobs/{fields['id']}/steps/{step}/screenshot",
        "expires_at": moment(fields["decide_by"]),
    }


def pool_queue(pool: str) -> str:
    return f"pool.{pool}"


def worker_queue(worker: str) -> str:
    return f"worker.{worker}"


def lane(queue: str, requirements: Iterable[str]) -> str:
    return "+".join([queue, *sorted(requirements)])
