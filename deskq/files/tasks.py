"""Reads the file of `deskq submit --file`."""

import csv
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deskq.files.table import NumberedRow, rows_of_text, rows_of_workbook
from deskq_schemas import limits
from deskq_schemas.errors import DeskqError
from deskq_schemas.template import columns_in, render

_WORKBOOKS = (".xlsx", ".xlsm")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv")
_UNREAD = (".xls", ".ods", ".numbers")


@dataclass
class TaskFile:
    """Rows for a template, or else whole jobs."""

    template: str | None
    items: list[dict[str, Any]] = field(default_factory=list)
    tasks: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    """Where each item stands in the file, as its user counts."""


def read_tasks(
    path: Path,
    template: str | None,
    other_templates: Sequence[str] = (),
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> TaskFile:
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise DeskqError(f"{path}: save it as xlsx or CSV first.")
    if template is None and suffix in (*_WORKBOOKS, *_TABLES):
        template = "{{task}}"
    if template is not None and not columns_in([template]):
        raise DeskqError("The template names no column. Write one like this: {{name}}")
    file = TaskFile(template)
    is_table = template is not None and suffix not in _JSON_LINES
    needed = columns_in([template or "", *other_templates])
    try:
        for number, item in _items(path, is_table, needed, template, encoding, sheet):
            _add(file, item, f"{'row' if is_table else 'line'} {number}", other_templates)
    except (DeskqError, csv.Error) as error:
        raise DeskqError(f"{path}: {error}") from None
    if not file.items:
        raise DeskqError(f"{path} holds no task.")
    return file


def _add(file: TaskFile, item: dict[str, Any], place: str, other_templates: Sequence[str]) -> None:
    if len(file.items) == limits.BATCH_JOBS:
        raise DeskqError(f"a batch holds at most {limits.BATCH_JOBS:,} jobs.")
    try:
        if file.template is not None:
            task, *_ = (render(text, item) for text in (file.template, *other_templates))
        elif not isinstance(task := item.get("task", 0), str):
            raise ValueError('there is no "task". Add one, or give a --template')
    except ValueError as error:
        raise DeskqError(f"{place}: {error}.") from None
    file.items.append(item)
    file.tasks.append(task)
    file.places.append(place)


def _items(
    path: Path,
    is_table: bool,
    needed: Sequence[str],
    template: str | None,
    encoding: str,
    sheet: str | None,
) -> Iterator[NumberedRow]:
    if path.suffix.lower() in _WORKBOOKS:
        return rows_of_workbook(path, needed, sheet)
    text = _decoded(path, encoding)
    if is_table:
        return rows_of_text(text, needed)
    # Not splitlines(), which also splits at characters that may stand inside a task.
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    if path.suffix.lower() in _JSON_LINES:
        return ((n, _json_line(n, line, is_row=template is not None)) for n, line in lines)
    return ((n, {"task": line}) for n, line in lines)


def _decoded(path: Path, encoding: str) -> str:
    try:
        return path.read_text(encoding).removeprefix("\ufeff")
    except LookupError:
        raise DeskqError(f"there is no encoding named {encoding}.") from None
    except UnicodeError as error:
        line = path.read_bytes().count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DeskqError(
            f"line {line} is not {encoding}. Name the file's encoding, such "
            "as --encoding cp1252 (Excel on Windows) or --encoding utf-16."
        ) from None


def _json_line(number: int, line: str, is_row: bool) -> dict[str, Any]:
    try:
        # In a row, 1.50 stays as it was typed.
        value = json.loads(line, parse_float=str if is_row else float)
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", "too large")
        raise DeskqError(
            f"line {number} is not JSON ({problem}). Put one object on each line."
        ) from None
    if isinstance(value, str) and not is_row:
        return {"task": value}
    if not isinstance(value, dict):
        raise DeskqError(f"line {number} is not an object. Put one object on each line.")
    return value
