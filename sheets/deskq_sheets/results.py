"""Writes a batch's results, one line for each of its rows."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from deskq_schemas.entry import tally
from deskq_schemas.job import Job
from deskq_schemas.template import column_key

_NUMBER = re.compile(r"-\d+([.,]\d+)?")
_SIGNATURE = {"status", "acted", "verified", "job"}
_FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def write_jsonl(jobs: Iterable[Job], file: TextIO) -> None:
    fields = {"position", "id", "row", "task", "status", "answer", "output", "error", "usage"}
    fields |= {"acted", "verified", "entries", "key", "row_number", "already", "row_changed"}
    fields |= {"effect", "settlements"}
    for job in jobs:
        print(job.model_dump_json(include=fields), file=file)


def write_csv(jobs: Iterable[Job], file: TextIO) -> None:
    """`jobs` are gone through twice."""
    # Section by section, so that a column which only a late row has still stands with its kind.
    columns: list[dict[str, None]] = [{}, {}, {}, {}]
    for job in jobs:
        for names, section in zip(columns, _sections(job), strict=True):
            names |= dict.fromkeys(section)
    ours = {name for section in columns[1:] for name in section}
    headings = [f"row.{name}" if name in ours else name for name in columns[0]]
    writer = csv.writer(file)
    writer.writerow(map(_cell, [*headings, *(name for names in columns[1:] for name in names)]))
    for job in jobs:
        pairs = zip(_sections(job), columns, strict=True)
        writer.writerow(_cell(section.get(name)) for section, names in pairs for name in names)


def output_columns(job: Job) -> dict[str, Any]:
    if isinstance(job.output, dict):
        return {f"output.{name}": value for name, value in job.output.items()}
    return {} if job.output is None else {"output": job.output}


def settled(job: Job) -> str | None:
    """Its last settlement, as a sentence."""
    if not job.settlements:
        return None
    last = job.settlements[-1]
    who = f"The look-up {last.by}" if last.how == "lookup" else last.by
    return f"{who} settled it as {last.effect.replace('_', ' ')}. {last.note or ''}".strip()


def _sections(job: Job) -> list[dict[str, Any]]:
    return [
        job.row or {},
        {"task": job.task, "status": job.status, "answer": job.answer},
        output_columns(job),
        {
            "error_code": job.error and job.error.code,
            "error": job.error and job.error.message,
            "acted": job.acted,
            "verified": job.verified,
            "entries": tally(job.entries),
            **dict(job.usage),
            "key": job.key,
            "row_number": job.row_number,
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
    return f"'{text}" if _FORMULA_START.match(text) and not _NUMBER.fullmatch(text) else text


def are_results(headings: Sequence[str]) -> bool:
    return _SIGNATURE.issubset(headings)


def as_input(headings: Sequence[str]) -> Sequence[str]:
    """In a file of results, the input's columns get their names back, and ours give way."""
    if not are_results(headings):
        return headings
    names: list[str] = []
    for name in (unescaped(heading).removeprefix("row.") for heading in headings):
        is_taken = name and column_key(name) in map(column_key, names)
        names.append(f"result.{name}" if is_taken else name)
    return names


def unescaped(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA_START.match(text, 1) else str(text)
