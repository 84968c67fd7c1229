"""A batch's results as a workbook, for the people who keep the file that it came from."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, tzinfo
from itertools import chain, islice
from pathlib import Path
from typing import Any

from deskq_schemas.entry import tally
from deskq_schemas.job import Job
from deskq_sheets.past_results import output_columns
from deskq_sheets.results import SheetRow, settled, sheet_rows

_FILLS = {"failed": "F8D7DA", "cancelled": "E7E7E7", "in doubt": "FFF3CD"}
_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", str: "@"}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ACTED = "It had acted, so check the application."
_WIDEST = 50


def write_workbook(jobs: Iterable[Job], path: Path, zone: tzinfo | None = None) -> None:
    """`jobs` are gone through several times. Times are in `zone`, or else in this machine's."""
    from openpyxl import Workbook  # here, as it would slow the start of every command
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font, PatternFill
    from openpyxl.utils import get_column_letter

    headings, line_of, count = _table(jobs, zone)
    book = Workbook(write_only=True)
    sheet, bold = book.create_sheet("Results"), Font(bold=True)
    fills = {status: PatternFill("solid", fgColor=colour) for status, colour in _FILLS.items()}

    def cell(value: Any, **style: Any) -> Any:
        made = WriteOnlyCell(sheet, _storable(value))
        if isinstance(made.value, str):
            made.data_type = "s"  # never a formula or an error
        made.number_format = _FORMATS.get(type(made.value), "General")
        for name in filter(style.get, style):
            setattr(made, name, style[name])
        return made

    columns = zip(headings, *map(line_of, islice(_rows(jobs), 100)), strict=True)
    for number, values in enumerate(columns, 1):
        width = min(max(len(str(value or "")) for value in values) + 2, _WIDEST)
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(headings))}{count + 1}"
    sheet.append([cell(heading, font=bold) for heading in headings])
    for row in _rows(jobs):
        sheet.append([cell(value, fill=fills.get(_standing(row.job))) for value in line_of(row)])
    book.save(path)


def _rows(jobs: Iterable[Job]) -> Iterator[SheetRow]:
    return chain.from_iterable(map(sheet_rows, jobs))


def _table(
    jobs: Iterable[Job], zone: tzinfo | None
) -> tuple[list[str], Callable[[SheetRow], list[Any]], int]:
    """Its headings, what makes a line under them, and the number of lines."""
    inputs: dict[str, None] = {}
    outputs: dict[str, None] = {}
    count = 0
    for row in _rows(jobs):
        inputs |= dict.fromkeys(row.values or ["task"])
        outputs |= dict.fromkeys(output_columns(row.job.output))
        count += 1
    ours = [
        "row",
        "status",
        "effect",
        "reason",
        "answer",
        *outputs,
        "started",
        "finished",
        "seconds",
    ]
    ours += ["cost", "requests", "acted", "verified", "entries", "key", "job"]

    def line_of(row: SheetRow) -> list[Any]:
        given, facts = row.values or {"task": row.job.task}, _facts(row, zone)
        return [*map(given.get, inputs), *map(facts.get, ours)]

    return [*(f"row.{name}" if name in ours else name for name in inputs), *ours], line_of, count


def _facts(row: SheetRow, zone: tzinfo | None) -> dict[str, Any]:
    job, start, end = row.job, row.job.started_at, row.job.finished_at
    effort = {
        "seconds": round((end - start).total_seconds(), 1) if start and end else None,
        "cost": job.usage.cost,
        "requests": job.usage.requests,
    }
    return {
        **job.model_dump(include={"status", "effect", "answer", "acted", "verified", "key"}),
        "row": row.number or job.position,
        "reason": reason_of(job),
        "entries": tally(job.entries) or None,
        "started": start and start.astimezone(zone).replace(tzinfo=None, microsecond=0),
        "finished": end and end.astimezone(zone).replace(tzinfo=None, microsecond=0),
        **(effort if row.is_first else {}),
        **output_columns(job.output),
        "job": job.id,
    }


def _standing(job: Job) -> str:
    if job.is_done or not job.ended:
        return ""
    return "in doubt" if job.effect == "in_doubt" else job.status.replace("completed", "failed")


def reason_of(job: Job) -> str:
    """Whatever a person should know beside its status."""
    sentences = [
        job.error and f"{job.error.code}: {job.error.message}",
        settled(job),
        job.lookup_due and "It is in doubt, and its look-up is due.",
        _standing(job) == "in doubt" and not (job.settlements or job.lookup_due) and _ACTED,
        *(f"{each.name} was not stored: {each.problem}" for each in job.missing_files),
        job.already and "An earlier job held its key.",
        job.row_changed and "The row has changed since, and the change was not entered.",
    ]
    return " ".join(each for each in sentences if isinstance(each, str))


def _storable(value: Any) -> Any:
    if isinstance(value, dict | list) or (isinstance(value, int) and abs(value) >= 10**15):
        value = json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):
        return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value) or None
    return value
