"""Reads a file of tasks, for `deskq submit --file` and for the dashboard."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from deskq_schemas import limits
from deskq_schemas.errors import DeskqError
from deskq_schemas.template import (
    LINES,
    cell,
    column_key,
    columns_in,
    has_section,
    head_columns_in,
    line_columns_in,
    line_within,
    render,
    require_lines,
)
from deskq_sheets.doubts import Doubt, Doubts, looks_like_total
from deskq_sheets.grouping import Records
from deskq_sheets.line import Line
from deskq_sheets.shelf import Shelf
from deskq_sheets.source import Source
from deskq_sheets.table import Digits

_MOST_ERRORS = 200
_NARROWED = "The file is too large to keep whole. Its jobs and results have only the used columns."
_GROUP_BY = "If they are the lines of one record, give --group-by, and {{#lines}} in the template"


@dataclass(frozen=True)
class Choices:
    """How a file's rows are to be taken."""

    optional: Sequence[str] = ()
    numbers: Collection[int] | None = None
    skipped: Sequence[Doubt] = ()
    kept: Sequence[Doubt] = ()
    stored_values: bool = False
    key: str | None = None
    group_by: Sequence[str] = ()
    other_templates: Sequence[str] = ()
    """Whatever else takes a row's values."""
    check: Callable[[dict[str, Any]], object] = lambda row: None
    """Raises `ValueError` for a row that cannot be submitted."""

    @property
    def digits(self) -> Digits:
        return (
            "stored" if self.stored_values else "shown" if Doubt.ROUNDED in self.kept else "asked"
        )


@dataclass
class TaskFile:
    """Rows for a template, or else whole jobs."""

    template: str | None
    noun: str
    """What its user calls an item's place: a row or a line."""
    items: Shelf
    optional: Sequence[str] = ()
    numbers: list[int] = field(default_factory=list)
    line_numbers: list[list[int]] = field(default_factory=list)
    """Where rows have been grouped, those of each record."""
    warnings: list[str] = field(default_factory=list)

    @property
    def tasks(self) -> Iterator[str]:
        for item in self.items:
            yield render(self.template, item, self.optional) if self.template else item["task"]


class BadRows(DeskqError):
    def __init__(self, path: Path, errors: Sequence[str], doubts: Doubts) -> None:
        more = [f"and {len(errors) - _MOST_ERRORS:,} more"] if len(errors) > _MOST_ERRORS else []
        count = len(errors) + len(doubts.errors)
        head = f"{path}: " if count == 1 else f"{path} has {count:,} errors.\n"
        self.errors, self.doubts = [*errors[:_MOST_ERRORS], *more], doubts
        super().__init__(head + "\n".join([*self.errors, *doubts.errors, *doubts.warnings]))


def read_tasks(source: Source, template: str | None, choices: Choices | None = None) -> TaskFile:
    """Every error comes at once, so that one round of corrections is enough."""
    template = "{{task}}" if template is None and source.is_table else template
    try:
        reading = _Reading(source, template, choices or Choices())
    except ValueError as error:
        raise DeskqError(f"In the template, {error}.") from None
    for line in reading.lines():
        reading.take(line)
    return reading.finished()


class _Reading:
    def __init__(self, source: Source, template: str | None, choices: Choices) -> None:
        self._source, self._template, self._choices = source, template, choices
        texts = [template, *choices.other_templates, choices.key or ""] if template else []
        self._head, self._of_lines = head_columns_in(texts), line_columns_in(texts)
        self._has_lines = has_section(texts)
        self._needed = [*columns_in(texts), *choices.group_by]
        self._require_sense()
        self._doubts = Doubts(choices.skipped, choices.kept)
        noun = "row" if template is not None and not source.is_json else "line"
        shelf = Shelf(self._needed if template else None)
        self._file = TaskFile(template, noun, shelf, choices.optional)
        self._records = Records(choices.group_by, self._head, self._of_lines, choices.optional)
        self._errors: list[str] = []
        self._first_with_values: dict[bytes, int] = {}
        self._first_with_key: dict[str, int] = {}

    def _require_sense(self) -> None:
        if self._template is not None and not columns_in([self._template]):
            raise DeskqError("The template names no column. Write one like this: {{name}}")
        if self._choices.group_by and self._template is None:
            raise DeskqError("--group-by needs a --template.")
        if self._has_lines and not (self._choices.group_by or self._source.is_json):
            raise DeskqError("{{#lines}} needs --group-by, with the column that names a record.")
        used = {*map(column_key, self._needed), LINES if self._has_lines else None}
        if unused := [name for name in self._choices.optional if column_key(name) not in used]:
            raise DeskqError(f"--optional names {unused[0]!r}, which the template does not use.")

    def lines(self) -> Iterator[Line]:
        """A line for each job."""
        choices, needed = self._choices, None if self._template is None else self._needed
        screened = self._screened(self._source.lines(needed, choices.digits))
        if not choices.group_by:
            return (line for line, is_taken in screened if is_taken and self._is_chosen(line))
        for line, is_taken in screened:
            self._records.add(line, is_taken)
        return self._records.lines(choices.numbers, self._doubts)

    def _is_chosen(self, line: Line) -> bool:
        return self._choices.numbers is None or line.number in self._choices.numbers

    def _screened(self, lines: Iterable[Line]) -> Iterator[tuple[Line, bool]]:
        """Each with whether it is taken. A total is no part of any record, and so goes at once."""
        end = Line(0, {})
        for line, following in pairwise(chain(lines, [end])):
            place, is_chosen = f"{self._file.noun} {line.number}", self._is_chosen(line)
            is_left_out = line.is_hidden and Doubt.HIDDEN in self._doubts.skipped
            if line.is_hidden and is_chosen:
                self._doubts.leaves_out(Doubt.HIDDEN, place)
            may_be_total = self._template is not None and Doubt.TOTALS not in self._doubts.kept
            if not (may_be_total and looks_like_total(line, following is end)):
                yield line, not is_left_out
            elif is_chosen and not is_left_out:
                self._doubts.leaves_out(Doubt.TOTALS, place)

    def take(self, line: Line) -> None:
        file, place = self._file, f"{self._file.noun} {line.number}"
        key = None if line.problem else self._key(line)
        # Under the same key it is the same work, tried again, and no next stage.
        is_undone = line.is_undone and not (key and key == line.earlier_key)
        if is_undone and self._doubts.leaves_out(Doubt.UNDONE, place):
            return
        if line.problem:
            self._errors.append(f"{place}{line.problem}.")
            return
        if line.roundings and self._doubts.leaves_out(Doubt.ROUNDED, "; ".join(line.roundings)):
            return
        first = self._first_with_values.setdefault(self._used_values(line), line.number)
        if first != line.number and self._doubts.leaves_out(
            Doubt.DUPLICATES, f"{place} (as {first})"
        ):
            return
        self._errors += (f"{file.noun} {n}: {problem}." for n, problem in self._problems(line))
        if key and (first := self._first_with_key.setdefault(key, line.number)) != line.number:
            advice = "" if line.members else f". {_GROUP_BY}."
            self._errors.append(f"{place}: has the same key as {file.noun} {first}: {key}{advice}")
        if len(file.numbers) == limits.BATCH_JOBS:
            raise DeskqError(
                f"{self._source.path}: a batch holds at most {limits.BATCH_JOBS:,} jobs."
            )
        file.items.append(line.values)
        file.numbers.append(line.number)
        file.line_numbers += [list(line.members)] if line.members else []

    def _key(self, line: Line) -> str | None:
        try:
            return render(self._choices.key or "", line.values, escape=str.strip).strip()
        except ValueError:
            return None  # which is one of the row's problems

    def _used_values(self, line: Line) -> bytes:
        keys = {*map(column_key, self._needed), LINES if self._has_lines else None}
        used = [value for name, value in line.values.items() if column_key(name) in keys]
        return hashlib.sha256(ascii(used or line.values).encode()).digest()

    def _problems(self, line: Line) -> list[tuple[int, str]]:
        """Each with the number of the row that has it."""
        row, optional = line.values, self._choices.optional
        if self._template is None:
            has_task = isinstance(row.get("task"), str)
            lack = 'there is no "task". Add one, or give a --template'
            return [] if has_task else [(line.number, lack)]
        problems = [(line.number, each) for each in _unusable(row, self._head, optional)]
        try:
            for index, each in enumerate(require_lines(row, optional) if self._has_lines else ()):
                found = _unusable(line_within(row, each), self._of_lines, optional)
                if line.members:
                    problems += ((line.members[index], problem) for problem in found)
                else:
                    problems += (
                        (line.number, f"in line {index + 1} of its lines, {p}") for p in found
                    )
            if not problems:
                render(self._template, row, optional)
                render(self._choices.key or "", row)
                self._choices.check(row)
        except ValueError as error:
            problems.append((line.number, str(error)))
        return problems

    def finished(self) -> TaskFile:
        file, path = self._file, self._source.path
        if self._errors or self._doubts.questions:
            raise BadRows(path, self._errors, self._doubts)
        if not file.items:
            where = " in those rows" * bool(self._choices.numbers)
            raise DeskqError(" ".join([f"{path} holds no task{where}.", *self._doubts.warnings]))
        is_narrowed = file.items.is_narrowed or self._records.shelf.is_narrowed
        file.warnings += [*self._doubts.warnings, *[_NARROWED] * is_narrowed]
        return file


def _unusable(row: Any, names: Sequence[str], optional: Sequence[str]) -> Iterator[str]:
    for name in names:
        try:
            if "\0" in cell(row, name, optional):
                yield f"{name!r} has a NUL within it. If the file is UTF-16, say so with --encoding"
        except ValueError as error:
            yield str(error)
