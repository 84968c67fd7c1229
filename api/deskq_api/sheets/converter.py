"""Reads and writes spreadsheets with the command line's code.

This is a program of its own, since a large workbook takes more time and memory than the API can
spare. It works in a folder, and leaves its result there as RESULT.
"""

import sys
from itertools import islice
from pathlib import Path, PurePath
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import Field

from deskq_schemas import limits
from deskq_schemas.base import Prose, Record, Request
from deskq_schemas.errors import DeskqError
from deskq_schemas.job import FileId
from deskq_schemas.template import LINES, lines_in, render, render_address
from deskq_sheets.doubts import Doubt
from deskq_sheets.results_workbook import write_workbook
from deskq_sheets.source import Source
from deskq_sheets.spool import Spool
from deskq_sheets.tasks import BadRows, Choices, read_tasks

REQUEST, JOBS, RESULT = "request", "jobs", "result"
_PREVIEWED = 10

Doubts = Annotated[list[Annotated[Doubt, Field(strict=False)]], Field(max_length=len(Doubt))]


class SheetRequest(Request):
    file: FileId
    name: str = Field(max_length=255, pattern=r"\.[A-Za-z]{1,8}$")
    """Its ending tells the format."""
    template: Prose | None = None
    """Without one, only the columns are read."""
    key: Prose | None = None
    launch: list[Prose] = Field([], max_length=10)
    optional: list[str] = Field([], max_length=1_000)
    lookup: Prose | None = None
    lock: Prose | None = None
    group_by: list[str] = Field([], max_length=100)
    skip: Doubts = []
    keep: Doubts = []
    sheet: str | None = Field(None, max_length=255)
    encoding: str = Field("utf-8", pattern=r"^[\w-]{1,32}$")
    stored_values: bool = False
    first_row: int = Field(1, ge=1, le=10**9)
    last_row: int = Field(10**9, ge=1, le=10**9)
    attach: Prose | None = None
    """The name of each row's own file, with {{column}}."""
    attachments: list[str] = Field([], max_length=limits.BATCH_JOBS)
    """The names of the files that there are."""
    export: list[str] = Field([], max_length=2 * limits.RECONCILED_COLUMNS)
    """In place of a template: the columns to give of each row, as `deskq reconcile` reads them."""
    whole: bool = False
    """Whether to give every row, and not only the first ten."""

    @property
    def path(self) -> Path:
        return Path(f"sheet{PurePath(f'x{self.name}').suffix}")

    @property
    def source(self) -> Source:
        return Source(self.path, self.encoding, self.sheet)


class SheetReading(Record):
    columns: dict[str, list[str]] = {}
    """By sheet."""
    errors: list[str] = []
    """While there is any, there are no rows."""
    doubts: dict[str, str] = {}
    """By kind, the rows that are yet to be named in `skip` or `keep`. Each is in `errors` too."""
    warnings: list[str] = []
    total: int = 0
    tasks: list[str] = []
    """The first ten."""
    rows: list[dict[str, Any]] = []
    row_numbers: list[int] = []
    line_numbers: list[list[int]] = []
    attached: list[str] = []
    """With `attach`, the name of each row's file."""


def read(request: SheetRequest) -> SheetReading:
    try:
        if request.export:
            numbers, records = request.source.records(request.export)
            return SheetReading(total=len(records), rows=list(records), row_numbers=numbers)
        if request.template is None:
            return SheetReading(columns=request.source.columns())
        return _rows(request, request.template)
    except BadRows as bad:
        errors, doubts = [*bad.errors, *bad.doubts.errors], dict[Any, str](bad.doubts.questions)
        return SheetReading(errors=errors, doubts=doubts, warnings=bad.doubts.warnings)
    except DeskqError as error:
        return SheetReading(errors=[str(error).replace(str(request.path), request.name, 1)])


def _rows(request: SheetRequest, template: str) -> SheetReading:
    names, numbers = set(request.attachments), range(request.first_row, request.last_row + 1)

    def file_of(row: dict[str, Any]) -> str:
        return render(request.attach or "", row, escape=str.strip)

    def check(row: dict[str, Any]) -> None:
        if request.attach and file_of(row) not in names:
            raise ValueError(f"no file named {file_of(row)} is attached")
        for target in request.launch:
            render_address(target, row, request.optional)

    choices = Choices(
        request.optional,
        numbers=numbers if {"first_row", "last_row"} & request.model_fields_set else None,
        skipped=request.skip,
        kept=request.keep,
        stored_values=request.stored_values,
        key=request.key,
        group_by=request.group_by,
        other_templates=[
            *request.launch,
            *filter(None, [request.lookup, request.lock, request.attach]),
        ],
        check=check,
    )
    found = read_tasks(request.source, template, choices)
    wanted = slice(None if request.whole else _PREVIEWED)
    return SheetReading(
        warnings=found.warnings,
        total=len(found.items),
        tasks=list(islice(found.tasks, _PREVIEWED)),
        rows=list(map(_with_whole_numbers_as_text, found.items[wanted])),
        row_numbers=found.numbers[wanted],
        line_numbers=found.line_numbers[wanted],
        attached=list(map(file_of, found.items[wanted])) if request.attach else [],
    )


def _with_whole_numbers_as_text(row: dict[str, Any]) -> dict[str, Any]:
    """A browser would round the long ones."""
    texts = {name: str(value) if type(value) is int else value for name, value in row.items()}
    lines = list(map(_with_whole_numbers_as_text, lines_in(row)))
    return texts | ({LINES: lines} if lines else {})


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["read"]:
            reading = read(SheetRequest.model_validate_json(Path(REQUEST).read_bytes()))
            Path(RESULT).write_text(reading.model_dump_json(), "utf-8")
        case ["write", zone]:
            write_workbook(Spool(Path(JOBS)), Path(RESULT), ZoneInfo(zone))
