"""Arguments as models really write them. What has one meaning is put into the schema's form,
since a model that has a habit has it on every retry. Anything doubtful is left to be refused."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

_POINTS = ("x", "y"), ("start_x", "start_y"), ("end_x", "end_y")
_DEFAULTS: dict[str, Any] = {"button": "left", "modifiers": [], "count": 1}


def mended(arguments: str, schema: Mapping[str, Any], *, is_built_in: bool) -> str:
    """A plugin's numbers and defaults are its own: an amount of 310.25 is no position."""
    try:
        given = json.loads(arguments or "{}")
        clean = _unpacked(given, schema)
        if is_built_in:
            clean = _with_usual_values(clean, schema.get("properties", {}))
        is_same = json.dumps(clean) == json.dumps(given)
        return arguments if is_same else json.dumps(clean, ensure_ascii=False)
    except (ValueError, RecursionError):
        return arguments


def _unpacked(value: Any, schema: Mapping[str, Any]) -> Any:
    """With lists and objects that came as JSON text, where text is not allowed."""
    alternatives = schema.get("anyOf", [schema])
    kinds = [each.get("type", "$ref" in each and "object") for each in alternatives]
    if "string" not in kinds and ("array" in kinds or "object" in kinds):
        value = _from_text(value, list | dict)
    if not isinstance(value, dict):
        return value
    properties = schema.get("properties", {})
    return {name: _unpacked(inner, properties.get(name, {})) for name, inner in value.items()}


def _with_usual_values(given: Any, properties: Mapping[str, Any]) -> Any:
    if isinstance(given, list):  # the actions of a computer call
        return [_with_usual_values(each, {}) for each in given]
    if not isinstance(given, dict):
        return given
    clean = dict(given)
    for x, y in _POINTS:
        pair = _from_text(clean.get(x), list)
        if isinstance(pair, list) and len(pair) == 2 and clean.get(y) is None:
            clean[x], clean[y] = pair
        clean |= {axis: _position(clean[axis]) for axis in (x, y) if axis in clean}
    for name in ("keys", "modifiers"):
        if isinstance(keys := clean.get(name), str):
            clean[name] = re.split(r"(?<=\w)\s*\+\s*(?=.)", keys) if keys else []
    for name, schema in properties.items():
        if clean.get(name) is None and name in _DEFAULTS:
            clean[name] = _DEFAULTS[name]
        if isinstance(word := clean.get(name), str) and word.lower() in schema.get("enum", ()):
            clean[name] = word.lower()
    return clean


def _position(given: Any) -> Any:
    number = _from_text(given, int | float)
    # Less than 1 may be a fraction of the screen, which is no position on any grid of ours.
    is_position = type(number) in (int, float) and abs(number) < math.inf and not 0 < number < 1
    return round(number) if is_position else given


def _from_text(value: Any, kind: Any) -> Any:
    if isinstance(value, str):
        with suppress(ValueError):
            if isinstance(parsed := json.loads(value), kind):
                return parsed
    return value
