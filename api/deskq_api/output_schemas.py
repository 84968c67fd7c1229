"""Checks a job's `output_schema` before a worker depends on it."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from deskq_store.errors import Invalid


def check_output_schema(schema: dict[str, Any]) -> None:
    try:
        validator = validator_for(schema, default=Draft202012Validator)
        validator.check_schema(schema)
        # A registry that is empty, and has no way to fetch.
        registry: Registry[Any] = Registry()
        resolver = registry.resolver_with_root(DRAFT202012.create_resource(schema))
        for reference in _references(schema):
            resolver.lookup(reference)
        validator(schema, registry=registry).is_valid(None)
    except SchemaError as error:
        raise Invalid(f"output_schema: {error.message[:200]}") from None
    except Unresolvable as error:
        problem = f"$ref {error.ref} is not inside the schema, and nothing is fetched"
        raise Invalid(f"output_schema: {problem}") from None
    except (RecursionError, TypeError, ValueError, AttributeError):
        raise Invalid("output_schema: is not a usable JSON Schema") from None


def _references(part: object) -> Iterator[str]:
    if isinstance(part, dict):
        yield from (part[key] for key in ("$ref", "$dynamicRef") if isinstance(part.get(key), str))
        part = list(part.values())
    for inner in part if isinstance(part, list) else ():
        yield from _references(inner)
