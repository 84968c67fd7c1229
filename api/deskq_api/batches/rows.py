"""Turns a batch's request into its jobs. One bad row refuses them all, and is named."""

import glob
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError

from deskq_api.batches.packing import Packed
from deskq_api.errors import Invalid
from deskq_api.jobs.records import Spec
from deskq_api.jobs.validation import Validator
from deskq_api.repeats.marks import Marks
from deskq_schemas import limits
from deskq_schemas.base import explain, require_storable
from deskq_schemas.batch import BatchRequest
from deskq_schemas.job import JobOptions, JobRequest, Key
from deskq_schemas.template import cell, columns_in, render, render_address

_KEY: TypeAdapter[str] = TypeAdapter(Key)

SpecMaker = Callable[[dict[str, Any], Any], Spec]
"""From a row or a job, and its own files."""


def expand(request: BatchRequest, validator: Validator) -> Packed:
    noun, items = ("row", request.rows) if request.template else ("job", request.jobs)
    spec_of = (_from_rows if request.template else _from_jobs)(request, validator)
    packed = Packed(validator.as_stored(request.defaults, request.template))
    places_of_keys, marks = dict[str, str](), Marks()
    for index, item in enumerate(items or ()):
        place = f"{noun} {request.row_numbers[index] if request.row_numbers else index + 1}"
        try:
            if not isinstance(item, dict):
                raise ValueError("must be an object")
            if len(item) > limits.ROW_COLUMNS:
                raise ValueError(f"has more than {limits.ROW_COLUMNS:,} columns")
            spec = spec_of(item, request.row_files and request.row_files[index])
            if (key := spec.get("key")) and places_of_keys.setdefault(key, place) is not place:
                raise ValueError(f"has the same key as {places_of_keys[key]}: {key}")
            if request.row_numbers:
                spec["row_number"] = str(request.row_numbers[index])
            spec |= marks.next_for(spec)
            packed.add({"cost_is_limited": True} | spec if request.max_cost else spec)
        except ValidationError as error:
            raise Invalid(f"{place}: {explain(error.errors())}") from None
        except (ValueError, Invalid) as error:
            raise Invalid(f"{place}: {error}") from None
        if packed.size > limits.BATCH_BYTES:
            most = limits.BATCH_BYTES // limits.MIB
            raise Invalid(f"{place}: the jobs so far take over {most} MiB")
    if max(len(packed.queues), len(packed.places)) > limits.BATCH_QUEUES:
        raise Invalid(
            f"jobs: name more than {limits.BATCH_QUEUES} pools and workers, "
            "if each counts once for every profile and set of apps and tools"
        )
    return packed


def _from_jobs(request: BatchRequest, validator: Validator) -> SpecMaker:
    defaults = request.defaults.model_dump(exclude_unset=True)
    return lambda job, _: validator.spec(JobRequest.model_validate(defaults | job))


def _from_rows(request: BatchRequest, validator: Validator) -> SpecMaker:
    template, optional = request.template or "", request.optional
    shared = validator.spec(request.defaults, template)
    if request.replay:
        shared["replay"] = request.replay
    used = sorted(columns_in([template, *shared.get("launch", ()), *shared.get("files", ())]))
    by_row = [
        name for name in ("expect", "launch", "files", "lookup") if _has_columns(shared.get(name))
    ]
    if "lookup" in shared and not columns_in([shared["lookup"]]):
        raise Invalid("defaults.lookup: names no column, so it would find the same for every row")
    try:
        _checked({} if "files" in by_row else {"files": shared.get("files")})
    except ValidationError as error:
        raise Invalid(f"defaults.{explain(error.errors())}") from None

    def spec_of(row: dict[str, Any], own_files: Any) -> Spec:
        require_storable(row)
        task = render(template, row, optional)
        if len(task) > limits.TASK_CHARACTERS:
            raise ValueError(f"its task is longer than {limits.TASK_CHARACTERS:,} characters")
        spec = shared | {name: _filled(name, shared[name], row, optional) for name in by_row}
        if own_files:
            spec["files"] = spec.get("files", {}) | _checked({"files": own_files})["files"]
        if by_row or own_files:  # a value could lead out of the folder
            _checked({name: spec.get(name) for name in (*by_row, "files")})
        for name in shared.keys() & {"key", "lock"}:
            spec[name] = _KEY.validate_python(render(shared[name], row, escape=str.strip))
        if "key" in shared:
            # A file counts by its name, since each upload gets a new id.
            values = [*(cell(row, name, optional) for name in used), *sorted(own_files or ())]
            spec["digest"] = "\0".join(values)
        return spec | {"task": task, "row": row}

    return spec_of


def _has_columns(field: Any) -> bool:
    return "{{" in str(field)


def _filled(name: str, field: Any, row: dict[str, Any], optional: list[str]) -> Any:
    fill = partial(render, row=row, optional=optional)
    if name == "launch":
        return [render_address(target, row, optional) for target in field]
    if name == "lookup":
        return fill(field)
    if name == "files":
        return {fill(path): fill(file_id) for path, file_id in field.items()}
    # A file's name is a pattern, in which a row's value must stand for itself alone.
    return [
        {
            kind: fill(text, escape=glob.escape if kind == "file" else str)
            for kind, text in each.items()
        }
        for each in field
    ]


def _checked(fields: dict[str, Any]) -> dict[str, Any]:
    JobOptions.model_validate(fields)
    return fields
