"""Reads JSON Lines, or one JSON list."""

import json
import re
from collections.abc import Iterator
from itertools import chain, count
from typing import Any

from deskq_schemas.errors import DeskqError
from deskq_sheets import past_results
from deskq_sheets.line import Line, unpadded

_SPACE = re.compile(r"\s*")
_BETWEEN = re.compile(r"\s*(?:,\s*|(\])\s*\Z)")


def lines_of_json(lines: Iterator[str], are_rows: bool) -> Iterator[Line]:
    """In a list, an item's number is its place."""
    decoder = json.JSONDecoder(
        parse_float=str if are_rows else float,  # in a row, 1.50 stays as it was typed
        object_hook=_without_padding,
    )
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    first = next(filled, (0, ""))
    if first[1].lstrip()[:1] == "[" or first[1].strip() == "{":
        text = "".join(chain("\n" * (first[0] - 1), [first[1]], lines))
        for number, item in zip(count(1), _items(text, decoder)):
            yield _line(number, item, are_rows)
        return
    for number, line in chain([first], filled) if first[0] else ():
        try:
            yield _line(number, decoder.decode(line.strip()), are_rows)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "too large")
            yield Line(number, {}, f" is not JSON ({problem}). Put one object on each line")


def _items(text: str, decoder: json.JSONDecoder) -> Iterator[Any]:
    """One at a time, since all of them would take many times the file's size."""

    def after_space(position: int) -> int:
        return found.end() if (found := _SPACE.match(text, position)) else position

    try:
        position = after_space(0)
        if text[position] == "{":  # objects that are each spread over several lines
            while position < len(text):
                item, position = decoder.raw_decode(text, position)
                position = after_space(position)
                yield item
            return
        position = after_space(position + 1)
        while text[position : position + 1] != "]":
            item, position = decoder.raw_decode(text, position)
            yield item
            if not (between := _BETWEEN.match(text, position)):
                raise json.JSONDecodeError("Expecting ',' or a last ']'", text, position)
            position = between.start(1) if between[1] else between.end()
    except (ValueError, RecursionError) as error:
        raise DeskqError(f"it is not JSON: {error}.") from None


def _without_padding(values: dict[str, Any]) -> dict[str, Any]:
    return {name: unpadded(v) if isinstance(v, str) else v for name, v in values.items()}


def _line(number: int, value: Any, is_row: bool) -> Line:
    if isinstance(value, str) and not is_row:
        return Line(number, {"task": unpadded(value)})
    if not isinstance(value, dict):
        return Line(number, {}, " is not an object. Put one object on each line")
    line = Line(number, value)
    return past_results.from_json(line) if is_row and past_results.are_results(value) else line
