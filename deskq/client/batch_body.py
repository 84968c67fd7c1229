"""From the client's arguments to a batch's request."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from deskq.client.fields import BatchFields, DefaultFields
from deskq_schemas import limits
from deskq_schemas.errors import DeskqError

Jobs = Iterable[str | Mapping[str, Any]]

_OWN = BatchFields.__annotations__.keys() - DefaultFields.__annotations__.keys()


def batch_body(jobs: Jobs | None, fields: BatchFields) -> dict[str, Any]:
    if isinstance(jobs, str | Mapping):
        raise TypeError("jobs must be an iterable of tasks, not a single one")
    body: dict[str, Any] = {name: value for name, value in fields.items() if name in _OWN}
    defaults = {name: value for name, value in fields.items() if name not in _OWN}
    if (cost := body.pop("max_cost_per_job", None)) is not None:
        defaults["max_cost"] = cost
    for name, items in (("jobs", jobs), ("rows", body.get("rows"))):
        body[name] = None if items is None else _listed(items)
    for name in ("row_numbers", "row_files"):
        body[name] = list(body.get(name, ())) or None
    return body | {"optional": list(body.get("optional", ())), "defaults": defaults}


def _listed(items: Jobs) -> list[dict[str, Any]]:
    taken = list(islice(items, limits.BATCH_JOBS + 1))  # the iterable may have no end
    if len(taken) > limits.BATCH_JOBS:
        raise DeskqError(f"A batch holds at most {limits.BATCH_JOBS:,} jobs.")
    return [{"task": item} if isinstance(item, str) else dict(item) for item in taken]
