"""A tool's schema in the form that strict mode accepts, as far as it can be said in that form.

What is left out here is still checked, since a call's arguments are validated by their model.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

_LEFT_OUT = (
    *("title", "default", "examples", "deprecated", "readOnly", "writeOnly"),
    *("uniqueItems", "discriminator", "contentMediaType", "contentSchema"),
)
_KEYWORDS = {
    *("type", "description", "enum", "const", "anyOf", "$ref", "$defs"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
    *("pattern", "format", "minLength", "maxLength"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_LOOKAROUND = re.compile(r"\(\?<?[=!]")


def strict_schema(model: type[BaseModel]) -> Schema:
    """As strict mode wants it: closed objects, everything required, and no titles to pay for."""
    whole = model.model_json_schema()
    for schema in _walk(whole):
        _tighten(schema)
    return whole


def is_strict(whole: Mapping[str, Any]) -> bool:
    """Not if some part takes any value, or keys of any name."""
    return all(
        schema.keys() <= _KEYWORDS
        and schema.keys() & {"type", "anyOf", "$ref"}
        and (schema.get("type") != "object" or schema.get("additionalProperties") is False)
        for schema in _walk(dict(whole))
    )


def _walk(schema: Schema) -> Iterator[Schema]:
    """A schema comes before its parts are looked up, so it may be changed on the way."""
    yield schema
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    others = [*schema.get("anyOf", []), schema.get("items"), schema.get("additionalProperties")]
    for inner in [*named, *others]:
        if isinstance(inner, dict):
            yield from _walk(inner)


def _tighten(schema: Schema) -> None:
    for keyword in _LEFT_OUT:
        schema.pop(keyword, None)
    if "properties" in schema:
        schema |= {"required": list(schema["properties"]), "additionalProperties": False}
    if "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if "$ref" in schema and len(schema) > 1:  # a reference must stand alone
        schema["anyOf"] = [{"$ref": schema.pop("$ref")}]
    if members := schema.pop("prefixItems", None):
        _as_list(schema, members)
    if schema.get("type") == "array":
        schema.setdefault("items", {})
    if "format" in schema and schema["format"] not in _FORMATS:
        _describe(schema, f"Format: {schema.pop('format')}.")
    if _LOOKAROUND.search(schema.get("pattern", "")):
        del schema["pattern"]


def _as_list(schema: Schema, members: list[Schema]) -> None:
    """A tuple keeps its length, and the order of its members goes into words."""
    kinds = [member for n, member in enumerate(members) if member not in members[:n]]
    schema["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
    if len(kinds) > 1:
        names = [each.get("title") or each.get("type") or "value" for each in members]
        _describe(schema, f"In this order: {', '.join(names)}.")


def _describe(schema: Schema, words: str) -> None:
    schema["description"] = f"{schema.get('description', '')} {words}".strip()
