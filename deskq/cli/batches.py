"""Commands about batches."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, TextIO

import typer

from deskq import Batch, DeskqError
from deskq.cli.connect import connect
from deskq.cli.output import AsJson, Columns, describe_counts, one_line, print_list
from deskq_sheets.results import write_csv, write_jsonl
from deskq_sheets.results_workbook import write_workbook
from deskq_sheets.spool import spooled


def batches(limit: Annotated[int, typer.Option(min=1)] = 20, as_json: AsJson = False) -> None:
    """List the latest batches."""
    columns: Columns[Batch] = {
        "batch": lambda batch: batch.id,
        "jobs": describe_counts,
        "task": lambda batch: one_line(batch.title),
    }
    print_list(islice(connect().batches(), limit), as_json, columns)


def results(
    batch_id: Annotated[str, typer.Argument(metavar="BATCH")],
    file_format: Annotated[
        Literal["csv", "jsonl"] | None,
        typer.Option("--format", help="By --output's name, or else csv."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="Write to this file: .xlsx, .csv or .jsonl.")
    ] = None,
) -> None:
    """Print a batch's results in the order of its rows."""
    suffix = output.suffix.lower() if output else ""
    if not file_format and suffix in (".xls", ".ods", ".tsv", ".json"):
        raise DeskqError(f"Results are written as .xlsx, .csv or .jsonl, not {suffix}.")
    with spooled(connect().jobs(batch=batch_id)) as jobs:
        if output and not file_format and suffix == ".xlsx":
            write_workbook(jobs, output)
            return
        file_format = file_format or ("jsonl" if suffix in (".jsonl", ".ndjson") else "csv")
        with _opened(output, "utf-8-sig" if file_format == "csv" else "utf-8") as file:
            (write_csv if file_format == "csv" else write_jsonl)(jobs, file)


@contextmanager
def _opened(path: Path | None, encoding: str) -> Iterator[TextIO]:
    if path:
        with path.open("w", encoding=encoding, newline="") as file:
            yield file
    else:  # UTF-8 whatever the console's code page, and with the line endings left alone
        stream = io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="")
        yield stream
        stream.detach()
