"""Checks a job's `output_schema` before a worker depends on it."""

import itertools
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import extend, validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from deskq_api.errors import Invalid

_MOST_REFERENCES = 500


def check_output_schema(schema: dict[str, Any]) -> None:
    try:
        validator = validator_for(schema, default=Draft202012Validator)
        validator.check_schema(schema)
        # A registry that is empty, and has no way to fetch.
        registry: Registry[Any] = Registry()
        resolver = registry.resolver_with_root(DRAFT202012.create_resource(schema))
        for reference in _references(schema):
            resolver.lookup(reference)
        _sparing(validator)(schema, registry=registry).is_valid(None)
    except SchemaError as error:
        raise Invalid(f"output_schema: {error.message[:200]}") from None
    except Unresolvable as error:
        problem = f"$ref {error.ref} is not inside the schema, and nothing is fetched"
        raise Invalid(f"output_schema: {problem}") from None
    except (RecursionError, TypeError, ValueError, AttributeError):
        raise Invalid("output_schema: is not a usable JSON Schema") from None


def _sparing(validator: Any) -> Any:
    """A few definitions that each use the next twice would take for ever to follow."""
    followed = itertools.count()

    def counted(follow: Any) -> Any:
        def keyword(*arguments: Any) -> Any:
            if next(followed) > _MOST_REFERENCES:
                raise Invalid(f"output_schema: follows over {_MOST_REFERENCES} $refs for one value")
            return follow(*arguments)

        return keyword

    known = validator.VALIDATORS
    return extend(
        validator, {name: counted(known[name]) for name in known if name.lower().endswith("ref")}
    )


def _references(part: object) -> Iterator[str]:
    if isinstance(part, dict):
        yield from (part[key] for key in ("$ref", "$dynamicRef") if isinstance(part.get(key), str))
        part = list(part.values())
    for inner in part if isinstance(part, list) else ():
        yield from _references(inner)
