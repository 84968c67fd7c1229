"""Turns a batch's request into its jobs. One bad row refuses them all, and is named."""

import glob
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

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
from deskq_schemas.template import (
    cell,
    columns_in,
    has_section,
    head_columns_in,
    line_columns_in,
    line_within,
    lines_in,
    render,
    render_address,
)

_KEY: TypeAdapter[str] = TypeAdapter(Key)
_STEPS_A_VALUE, _STEPS_A_LINE = 2, 2  # that each of a row's lines adds to the usual limit
_STEPS_WHEN_TAUGHT = 200  # a person's steps are not counted, so nothing warns of the usual limit

SpecMaker = Callable[[dict[str, Any], Any], Spec]
"""From a row or a job, and its own files."""


def expand(request: BatchRequest, validator: Validator) -> Packed:
    noun, items = ("row", request.rows) if request.template else ("job", request.jobs)
    if request.template:
        mould, first = Mould.of(request, validator), next(iter(request.rows or ()), None)
        spec_of: SpecMaker = mould.spec_of
        packed = Packed(mould.shared, list(first) if isinstance(first, dict) else ())
    else:
        spec_of = _from_jobs(request, validator)
        packed = Packed(validator.as_stored(request.defaults))
    places_of_keys, marks = dict[str, str](), Marks()
    for index, item in enumerate(items or ()):
        place = f"{noun} {request.row_numbers[index] if request.row_numbers else index + 1}"
        try:
            if not isinstance(item, dict):
                raise ValueError("must be an object")
            spec = spec_of(item, request.row_files and request.row_files[index])
            if (key := spec.get("key")) and places_of_keys.setdefault(key, place) is not place:
                raise ValueError(f"has the same key as {places_of_keys[key]}: {key}")
            if request.row_numbers:
                spec["row_number"] = str(request.row_numbers[index])
            if request.line_numbers:
                spec["line_numbers"] = request.line_numbers[index]
            spec |= marks.next_for(spec)
            packed.add(spec)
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
    limited = {"cost_is_limited": True} if request.max_cost else {}
    return lambda job, _: limited | validator.spec(JobRequest.model_validate(defaults | job))


@dataclass(frozen=True)
class Mould:
    """Makes a job of any row. It is plain JSON, so that it can be kept for rows yet to come."""

    template: str
    optional: list[str]
    shared: Spec
    has_own_step_limit: bool

    @classmethod
    def of(cls, request: BatchRequest, validator: Validator) -> Self:
        template = request.template or ""
        shared = validator.spec(request.defaults, template)
        if request.max_cost:
            shared["cost_is_limited"] = True
        if request.replay:
            shared["replay"] = request.replay
        if request.taught:
            shared["taught"] = True
            if "max_steps" not in request.defaults.model_fields_set:
                shared["max_steps"] = _STEPS_WHEN_TAUGHT
        if "lookup" in shared and not columns_in([shared["lookup"]]):
            raise Invalid(
                "defaults.lookup: names no column, so it would find the same for every row"
            )
        mould = cls(
            template, request.optional, shared, "max_steps" in request.defaults.model_fields_set
        )
        try:
            has_section(mould.texts)
            _checked({} if "files" in mould.by_row else {"files": shared.get("files")})
        except ValidationError as error:
            raise Invalid(f"defaults.{explain(error.errors())}") from None
        except ValueError as error:
            raise Invalid(f"template: {error}") from None
        return mould

    @cached_property
    def by_row(self) -> list[str]:
        names = "expect", "launch", "files", "lookup"
        return [name for name in names if _has_columns(self.shared.get(name))]

    @property
    def texts(self) -> list[str]:
        """All that takes a row's values."""
        expected = (text for each in self.shared.get("expect", ()) for text in each.values())
        others = (self.shared.get(name, "") for name in ("key", "lock", "lookup"))
        return [*self._telling, *expected, *others]

    @property
    def _telling(self) -> list[str]:
        """The texts by whose values a change of a row is told."""
        return [self.template, *self.shared.get("launch", ()), *self.shared.get("files", ())]

    @cached_property
    def _used(self) -> tuple[list[str], list[str]]:
        return sorted(head_columns_in(self._telling)), sorted(line_columns_in(self._telling))

    def spec_of(self, row: dict[str, Any], own_files: Any = None) -> Spec:
        shared, optional = self.shared, self.optional
        require_storable(row)
        if len(row) > limits.ROW_COLUMNS or len(lines := lines_in(row)) > limits.ROW_LINES:
            raise ValueError(f"has more than {limits.ROW_COLUMNS:,} columns or lines")
        task = render(self.template, row, optional)
        spec = shared | {name: _filled(name, shared[name], row, optional) for name in self.by_row}
        if own_files:
            spec["files"] = spec.get("files", {}) | _checked({"files": own_files})["files"]
        if self.by_row or own_files:  # a value could lead out of the folder
            _checked({name: spec.get(name) for name in (*self.by_row, "files")})
        for name in shared.keys() & {"key", "lock"}:
            spec[name] = _KEY.validate_python(render(shared[name], row, escape=str.strip))
        if "key" in shared:
            # A file counts by its name, since each upload gets a new id.
            spec["digest"] = "\0".join([*self._values_of(row), *sorted(own_files or ())])
        if (of_lines := self._used[1]) and not self.has_own_step_limit:
            more = len(lines) * (_STEPS_A_VALUE * len(of_lines) + _STEPS_A_LINE)
            spec["max_steps"] = min(shared["max_steps"] + more, limits.STEPS)
        return spec | {"task": task, "row": row}

    def _values_of(self, row: dict[str, Any]) -> Iterator[str]:
        head, of_lines = self._used
        yield from (cell(row, name, self.optional) for name in head)
        for line in lines_in(row) if of_lines else ():
            yield from (cell(line_within(row, line), name, self.optional) for name in of_lines)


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
