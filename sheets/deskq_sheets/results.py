"""Writes a batch's results, one line for each of its rows."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple, TextIO

from deskq_schemas.entry import tally
from deskq_schemas.job import Job
from deskq_schemas.template import LINES, lines_in
from deskq_sheets.past_results import FORMULA_START, output_columns

_NUMBER = re.compile(r"-\d+([.,]\d+)?")


class SheetRow(NamedTuple):
    job: Job
    values: dict[str, Any]
    number: int | None
    is_first: bool
    """Only that one shows what its job cost, so that a column's sum is right."""


def write_jsonl(jobs: Iterable[Job], file: TextIO) -> None:
    fields = {"position", "id", "row", "task", "status", "answer", "output", "error", "usage"}
    fields |= {"acted", "verified", "entries", "key", "row_number", "already", "row_changed"}
    fields |= {"effect", "settlements", "line_numbers"}
    for job in jobs:
        print(job.model_dump_json(include=fields), file=file)


def write_csv(jobs: Iterable[Job], file: TextIO) -> None:
    """`jobs` are gone through twice."""
    # Section by section, so that a column which only a late row has still stands with its kind.
    columns: list[dict[str, None]] = [{}, {}, {}, {}]
    for row in chain.from_iterable(map(sheet_rows, jobs)):
        for names, section in zip(columns, _sections(row), strict=True):
            names |= dict.fromkeys(section)
    ours = {name for section in columns[1:] for name in section}
    headings = [f"row.{name}" if name in ours else name for name in columns[0]]
    writer = csv.writer(file)
    writer.writerow(map(_cell, [*headings, *(name for names in columns[1:] for name in names)]))
    for row in chain.from_iterable(map(sheet_rows, jobs)):
        pairs = zip(_sections(row), columns, strict=True)
        writer.writerow(_cell(section.get(name)) for section, names in pairs for name in names)


def sheet_rows(job: Job) -> Iterator[SheetRow]:
    """A record with lines has one for each, as it had in its file."""
    row, numbers = job.row or {}, job.line_numbers or ()
    head = {name: row[name] for name in row if name != LINES}
    if not (lines := lines_in(row)):
        yield SheetRow(job, row, job.row_number, is_first=True)
    for index, line in enumerate(lines):
        number = numbers[index] if len(numbers) == len(lines) else job.row_number
        yield SheetRow(job, head | line, number, is_first=index == 0)


def settled(job: Job) -> str | None:
    """Its last settlement, as a sentence."""
    if not job.settlements:
        return None
    last = job.settlements[-1]
    who = f"The look-up {last.by}" if last.how == "lookup" else last.by
    return f"{who} settled it as {last.effect.replace('_', ' ')}. {last.note or ''}".strip()


def _sections(row: SheetRow) -> list[dict[str, Any]]:
    job = row.job
    return [
        row.values,
        {"task": job.task, "status": job.status, "answer": job.answer},
        output_columns(job.output),
        {
            "error_code": job.error and job.error.code,
            "error": job.error and job.error.message,
            "acted": job.acted,
            "verified": job.verified,
            "entries": tally(job.entries),
            **{name: amount if row.is_first else None for name, amount in job.usage},
            "key": job.key,
            "row_number": row.number,
            "already": job.already,
            "job": job.id,
            "effect": job.effect,
            "settled": settled(job),
        },
    ]


def _cell(value: Any) -> str:
    """An apostrophe makes a spreadsheet show as text what it would otherwise run."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"'{text}" if FORMULA_START.match(text) and not _NUMBER.fullmatch(text) else text
