"""`done` for a job that must end with an output that fits the user's JSON Schema."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema, model_validator

from deskq_schemas.actions import Done
from deskq_schemas.base import require_storable
from deskq_worker.agent.tools.schema_check import misfit


def _from_json_text(output: Any) -> Any:
    if isinstance(output, str):
        with suppress(ValueError, RecursionError):
            return json.loads(re.sub(r"^\s*```\w*|```\s*$", "", output))
    return output


class DoneWithOutput(Done):
    # As text, because strict mode allows only a small part of JSON Schema.
    output: Annotated[
        Any,
        BeforeValidator(_from_json_text),
        WithJsonSchema({"type": "string", "description": "JSON that fits the output schema"}),
    ] = None


def done_for(schema: dict[str, Any]) -> type[DoneWithOutput]:
    class Checked(DoneWithOutput):
        __doc__ = Done.__doc__

        @model_validator(mode="after")
        def _fits(self) -> "Checked":
            require_storable(self.output)
            if self.success and (problem := misfit(self.output, schema)):
                raise ValueError(problem)
            return self

    return Checked
