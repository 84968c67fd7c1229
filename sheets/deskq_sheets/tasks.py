"""Reads a file of tasks, for `deskq submit --file` and for the dashboard."""

import csv
import json
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from deskq_schemas import limits
from deskq_schemas.errors import DeskqError
from deskq_schemas.template import cell, column_key, columns_in, render
from deskq_sheets.doubts import Doubt, Doubts, listed
from deskq_sheets.table import Line, likely_columns, rows_of_text, rows_of_workbook, tops_of
from deskq_sheets.workbook import read_sheets

_WORKBOOKS = (".xlsx", ".xlsm")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv")
_UNREAD = (".xls", ".ods", ".numbers")
_MOST_ERRORS = 200


@dataclass(frozen=True)
class Choices:
    """How a file's rows are to be taken."""

    optional: Sequence[str] = ()
    numbers: Container[int] | None = None
    skipped: Sequence[Doubt] = ()
    stored_values: bool = False
    key: str | None = None
    check: Callable[[dict[str, Any]], object] = lambda row: None
    """Raises `ValueError` for a row that cannot be submitted."""


@dataclass
class TaskFile:
    """Rows for a template, or else whole jobs."""

    template: str | None
    noun: str
    """What its user calls an item's place: a row or a line."""
    items: list[dict[str, Any]] = field(default_factory=list)
    tasks: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class BadRows(DeskqError):
    def __init__(self, path: Path, errors: Sequence[str], warnings: Sequence[str]) -> None:
        more = [f"and {len(errors) - _MOST_ERRORS:,} more"] if len(errors) > _MOST_ERRORS else []
        head = f"{path}: " if len(errors) == 1 else f"{path} has {len(errors):,} errors.\n"
        self.errors, self.warnings = [*errors[:_MOST_ERRORS], *more], list(warnings)
        super().__init__(head + "\n".join([*self.errors, *warnings]))


def read_tasks(
    path: Path,
    template: str | None,
    other_templates: Sequence[str] = (),
    encoding: str = "utf-8",
    sheet: str | None = None,
    choices: Choices | None = None,
) -> TaskFile:
    suffix, choices = _readable_suffix(path), choices or Choices()
    if template is None and suffix in (*_WORKBOOKS, *_TABLES):
        template = "{{task}}"
    if template is not None and not columns_in([template]):
        raise DeskqError("The template names no column. Write one like this: {{name}}")
    is_table = template is not None and suffix not in _JSON_LINES
    needed = columns_in([template or "", *other_templates, choices.key or ""]) if template else []
    if unused := [n for n in choices.optional if column_key(n) not in map(column_key, needed)]:
        raise DeskqError(f"--optional names {unused[0]!r}, which the template does not use.")
    with _naming(path):
        columns = None if template is None else needed
        chosen = _chosen(
            _lines_of(path, columns, encoding, sheet, choices.stored_values), choices.numbers
        )
    file = TaskFile(template, "row" if is_table else "line")
    if errors := _take(file, chosen, needed, choices):
        raise BadRows(path, errors, file.warnings)
    if not file.items:
        raise DeskqError(f"{path} holds no task{' in those rows' * bool(choices.numbers)}.")
    return file


def read_records(
    path: Path, columns: Sequence[str], encoding: str = "utf-8", sheet: str | None = None
) -> dict[int, dict[str, str]]:
    """These columns of an application's export, by the number of each row. None is left out."""
    records: dict[int, dict[str, str]] = {}
    _readable_suffix(path)
    with _naming(path):
        for line in _lines_of(path, columns, encoding, sheet, stored_values=True):
            if line.problem:
                raise DeskqError(f"row {line.number}{line.problem}.")
            if len(records) == limits.RECONCILED_RECORDS:
                raise DeskqError(f"it has more than {limits.RECONCILED_RECORDS:,} rows.")
            try:
                records[line.number] = {name: cell(line.values, name, columns) for name in columns}
            except ValueError as error:
                raise DeskqError(f"row {line.number}: {error}.") from None
        for name in columns if records else ():
            if not any(record[name] for record in records.values()):
                raise DeskqError(f"no row has a value for {name!r}.")
    return records


def _lines_of(
    path: Path, needed: Sequence[str] | None, encoding: str, sheet: str | None, stored_values: bool
) -> Iterator[Line]:
    """With no columns `needed`, its lines are whole jobs."""
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        return rows_of_workbook(path, needed or (), sheet, stored_values)
    if needed is None or suffix in _JSON_LINES:
        return _lines(_decoded(path, encoding), suffix in _JSON_LINES, needed is not None)
    return rows_of_text(_decoded(path, encoding), needed)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (DeskqError, csv.Error) as error:
        raise DeskqError(f"{path}: {error}") from None


def read_columns(path: Path, encoding: str = "utf-8") -> dict[str, list[str]]:
    """For whoever has yet to write a template. By sheet; a file without sheets has one, ""."""
    suffix = _readable_suffix(path)
    if suffix in _WORKBOOKS:
        return {name: likely_columns(each.rows) for name, each in read_sheets(path, False).items()}
    if suffix in _JSON_LINES:
        first = next(_lines(_decoded(path, encoding), is_json=True, are_rows=True), Line(0, {}))
        return {"": list(first.values)}
    by_delimiter = tops_of(_decoded(path, encoding)).values()
    return {"": likely_columns([max(ways, key=len) for ways in zip(*by_delimiter, strict=False)])}


def _readable_suffix(path: Path) -> str:
    if path.suffix.lower() in _UNREAD:
        raise DeskqError(f"{path}: save it as xlsx or CSV first.")
    return path.suffix.lower()


def _chosen(lines: Iterable[Line], numbers: Container[int] | None) -> list[Line]:
    wanted = (line for line in lines if numbers is None or line.number in numbers)
    if len(chosen := list(islice(wanted, limits.BATCH_JOBS + 1))) > limits.BATCH_JOBS:
        raise DeskqError(f"a batch holds at most {limits.BATCH_JOBS:,} jobs.")
    return chosen


def _take(file: TaskFile, lines: list[Line], needed: list[str], choices: Choices) -> list[str]:
    """Returns every error, so that one round of corrections is enough."""
    doubts, errors, roundings = Doubts(needed, lines[-1].number if lines else 0), [], []
    places_of_keys: dict[str, str] = {}
    for line in lines:
        place = f"{file.noun} {line.number}"
        if doubts.about(line, choices.skipped).intersection(choices.skipped):
            continue
        roundings += [f"{place}: {each}" for each in line.roundings]
        if line.problem:
            errors.append(f"{place}{line.problem}.")
        elif problems := _problems(file.template, line.values, needed, choices):
            errors += [f"{place}: {problem}." for problem in problems]
        else:
            file.items.append(line.values)
            file.numbers.append(line.number)
            task = render(file.template, line.values, choices.optional) if file.template else None
            file.tasks.append(line.values["task"] if task is None else task)
        if (key := _key(line, choices)) and places_of_keys.setdefault(key, place) != place:
            errors.append(f"{place}: has the same key as {places_of_keys[key]}: {key}")
    file.warnings += doubts.warnings(file.noun, choices.skipped)
    if roundings:
        advice = "What is shown is what gets typed. `--stored-values` takes what is stored."
        file.warnings.append(f"Rounded: {listed(roundings, '; ')}. {advice}")
    return errors


def _key(line: Line, choices: Choices) -> str | None:
    try:
        return choices.key and render(choices.key, line.values, escape=str.strip).strip()
    except ValueError:
        return None  # which is one of the row's problems


def _problems(
    template: str | None, row: dict[str, Any], needed: list[str], choices: Choices
) -> list[str]:
    if template is None:
        has_task = isinstance(row.get("task"), str)
        return [] if has_task else ['there is no "task". Add one, or give a --template']
    problems = []
    for name in needed:
        try:
            cell(row, name, choices.optional)
        except ValueError as error:
            problems.append(str(error))
    try:
        if not problems:
            render(template, row, choices.optional)
            render(choices.key or "", row)
            choices.check(row)
    except ValueError as error:
        problems.append(str(error))
    return problems


def _lines(text: str, is_json: bool, are_rows: bool) -> Iterator[Line]:
    # Not splitlines(), which also splits at characters that may stand inside a task.
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line:
            yield _json_line(number, line, are_rows) if is_json else Line(number, {"task": line})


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


def _json_line(number: int, line: str, is_row: bool) -> Line:
    try:
        # In a row, 1.50 stays as it was typed.
        value = json.loads(line, parse_float=str if is_row else float)
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", "too large")
        return Line(number, {}, f" is not JSON ({problem}). Put one object on each line")
    if isinstance(value, str) and not is_row:
        return Line(number, {"task": value})
    if not isinstance(value, dict):
        return Line(number, {}, " is not an object. Put one object on each line")
    return Line(number, value)
