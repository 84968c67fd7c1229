"""Turns a batch's request into its jobs. One bad row refuses them all, and is named."""

import glob
from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter, ValidationError

from deskq_api.intake import Intake
from deskq_schemas import limits
from deskq_schemas.base import explain, require_storable
from deskq_schemas.batch import BatchRequest
from deskq_schemas.expectation import ExpectationRequest
from deskq_schemas.job import JobRequest
from deskq_schemas.template import render
from deskq_store.batches import Packed
from deskq_store.errors import Invalid
from deskq_store.records import Spec, job_fields

_EXPECTATIONS = TypeAdapter(list[ExpectationRequest])


def expand(request: BatchRequest, intake: Intake) -> Packed:
    noun, items = ("row", request.rows) if request.template else ("job", request.jobs)
    spec_of = (_from_rows if request.template else _from_jobs)(request, intake)
    packed = Packed()
    for position, item in enumerate(items or (), 1):
        try:
            if not isinstance(item, dict):
                raise ValueError("must be an object")
            packed.add(job_fields(spec_of(item)))
        except ValidationError as error:
            raise Invalid(f"{noun} {position}: {explain(error.errors())}") from None
        except (ValueError, Invalid) as error:
            raise Invalid(f"{noun} {position}: {error}") from None
        if packed.size > limits.BATCH_BYTES:
            most = limits.BATCH_BYTES // limits.MIB
            raise Invalid(f"{noun} {position}: the jobs so far take over {most} MiB")
    if len(packed.queues) > limits.BATCH_QUEUES:
        raise Invalid(
            f"jobs: name more than {limits.BATCH_QUEUES} pools and workers, "
            "if each counts once for every set of apps and tools"
        )
    return packed


def _from_jobs(request: BatchRequest, intake: Intake) -> Callable[[dict[str, Any]], Spec]:
    defaults = request.defaults.model_dump(exclude_unset=True)
    return lambda job: intake.spec(JobRequest.model_validate(defaults | job))


def _from_rows(request: BatchRequest, intake: Intake) -> Callable[[dict[str, Any]], Spec]:
    shared = intake.spec(request.defaults, request.template)
    if request.replay:
        shared["replay"] = request.replay

    def spec_of(row: dict[str, Any]) -> Spec:
        require_storable(row)
        task = render(request.template or "", row)
        if len(task) > limits.TASK_CHARACTERS:
            raise ValueError(f"its task is longer than {limits.TASK_CHARACTERS:,} characters")
        spec = shared | {"task": task, "row": row}
        if "expect" in shared:
            # A file's name is a pattern, in which a row's value must stand for itself alone.
            plain = {name: glob.escape(v) if isinstance(v, str) else v for name, v in row.items()}
            spec["expect"] = [
                {
                    name: render(text, plain if name == "file" else row)
                    for name, text in each.items()
                }
                for each in shared["expect"]
            ]
            _EXPECTATIONS.validate_python(spec["expect"])  # a value could lead out of the folder
        return spec

    return spec_of
