"""Reads a file of deskq's own results as the rows of another batch."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from deskq_schemas.template import column_key
from deskq_sheets.line import Line

FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")

_SIGNATURE = {"status", "acted", "verified"}


def are_results(headings: Collection[str]) -> bool:
    return _SIGNATURE.issubset(headings) and ("job" in headings or "position" in headings)


def as_input(headings: Sequence[str]) -> Sequence[str]:
    """The input's columns get their names back, and ours give way."""
    if not are_results(headings):
        return headings
    names: list[str] = []
    for name in (unescaped(heading).removeprefix("row.") for heading in headings):
        is_taken = name and column_key(name) in map(column_key, names)
        names.append(f"result.{name}" if is_taken else name)
    return names


def unescaped(text: str) -> str:
    return text[1:] if text[:1] == "'" and FORMULA_START.match(text, 1) else str(text)


def output_columns(output: Any) -> dict[str, Any]:
    if isinstance(output, dict):
        return {f"output.{name}": value for name, value in output.items()}
    return {} if output is None else {"output": output}


def from_json(line: Line) -> Line:
    """With the columns that a table of results has."""
    ours = {name: value for name, value in line.values.items() if name not in ("row", "output")}
    given = row if isinstance(row := line.values.get("row"), dict) else {}
    values = given | output_columns(line.values.get("output"))
    taken = set(map(column_key, values))
    values |= {f"result.{name}" if column_key(name) in taken else name: ours[name] for name in ours}
    return with_outcome(replace(line, values=values), ours)


def with_outcome(line: Line, ours: Mapping[str, Any]) -> Line:
    """By the rule of `Job.is_done`. An older file has no `effect`."""
    is_settled = ours.get("settled") or ours.get("settlements")
    is_settled = is_settled or " settled it as " in str(ours.get("reason"))
    effect = ours.get("effect") or "none"
    has_only_looked = effect == "none" and ours["status"] == "completed" and not is_settled
    is_done = effect in ("claimed", "confirmed") or has_only_looked
    return replace(line, is_undone=not is_done, earlier_key=ours.get("key"))
