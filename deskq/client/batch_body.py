"""From the client's arguments to a batch's request."""

from collections.abc import Iterable, Mapping
from typing import Any

from deskq.client.connection import Json, to_json
from deskq.client.fields import BatchFields, DefaultFields
from deskq.client.paths import id_of
from deskq_schemas import limits
from deskq_schemas.errors import DeskqError

Jobs = Iterable[str | Mapping[str, Any]]

_OWN = BatchFields.__annotations__.keys() - DefaultFields.__annotations__.keys()
_TOO_LARGE = (
    f"A batch's request is at most {limits.BATCH_BODY_BYTES // limits.MIB} MiB and "
    f"{limits.BATCH_BODY_VALUES:,} values. Submit it in parts, or leave columns out."
)


class TooLarge(DeskqError):
    """The API would refuse it."""


def batch_body(jobs: Jobs | None, fields: BatchFields) -> Json:
    """It is written a row at a time, so that no second copy of the rows is ever held."""
    if isinstance(jobs, str | Mapping):
        raise TypeError("jobs must be an iterable of tasks, not a single one")
    body: dict[str, Any] = {name: value for name, value in fields.items() if name in _OWN}
    defaults = {name: value for name, value in fields.items() if name not in _OWN}
    if (cost := body.pop("max_cost_per_job", None)) is not None:
        defaults["max_cost"] = cost
    if source := body.get("from_batch"):
        body["from_batch"] = id_of(source)
    for name in ("row_numbers", "line_numbers", "row_files"):
        body[name] = list(body.get(name, ())) or None
    lists = {"jobs": jobs, "rows": body.pop("rows", None)}
    body |= {"optional": list(body.get("optional", ())), "defaults": defaults}
    content = Json(to_json(body)[:-1])
    for name, items in lists.items():
        if items is not None:
            content += f',"{name}":['.encode()
            _write_all(items, content)
            content += b"]"
    content += b"}"
    if (
        len(content) > limits.BATCH_BODY_BYTES
        or limits.values_in(content) > limits.BATCH_BODY_VALUES
    ):
        raise TooLarge(_TOO_LARGE)
    return content


def _write_all(items: Jobs, content: Json) -> None:
    for count, item in enumerate(items):  # the iterable may have no end
        if count == limits.BATCH_JOBS:
            raise TooLarge(f"A batch holds at most {limits.BATCH_JOBS:,} jobs.")
        if len(content) > limits.BATCH_BODY_BYTES:
            raise TooLarge(_TOO_LARGE)
        content += b"," * bool(count) + to_json(
            {"task": item} if isinstance(item, str) else dict(item)
        )
