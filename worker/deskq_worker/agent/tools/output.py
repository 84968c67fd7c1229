"""`done` for a job that must end with an output that fits the user's JSON Schema."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from pydantic import BeforeValidator, WithJsonSchema, model_validator
from referencing import Registry

from deskq_schemas.actions import Done
from deskq_schemas.base import require_storable
from deskq_worker.agent.text import shorten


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

    @classmethod
    def in_text(cls, text: str) -> "DoneWithOutput":
        return cls(summary=text, output=text)


def done_for(schema: dict[str, Any]) -> type[DoneWithOutput]:
    # With an empty registry, no $ref is ever fetched.
    validator = validator_for(schema, default=Draft202012Validator)(schema, registry=Registry())

    class Checked(DoneWithOutput):
        __doc__ = Done.__doc__

        @model_validator(mode="after")
        def _fits(self) -> "Checked":
            require_storable(self.output)
            if self.success and (error := best_match(validator.iter_errors(self.output))):
                where, what = error.json_path, shorten(error.message, 200)
                raise ValueError(f"the output does not fit its schema at {where}: {what}")
            return self

    return Checked
