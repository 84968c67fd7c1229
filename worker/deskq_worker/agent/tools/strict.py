"""A tool's schema in the form that strict mode accepts."""

from typing import Any

from pydantic import BaseModel


def strict_schema(model: type[BaseModel]) -> dict[str, Any]:
    """As strict mode wants it: closed objects, everything required, and no titles to pay for."""

    def tighten(schema: dict[str, Any]) -> dict[str, Any]:
        schema.pop("title", None)
        schema.pop("default", None)
        if "properties" in schema:
            schema |= {"required": list(schema["properties"]), "additionalProperties": False}
        named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
        for inner in [*named, *schema.get("anyOf", []), schema.get("items")]:
            if isinstance(inner, dict):
                tighten(inner)
        return schema

    return tighten(model.model_json_schema())
