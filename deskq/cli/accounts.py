"""Commands that settle what became of rows, and that prove it."""

import json
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option
from tzlocal import get_localzone_name

from deskq import DeskqError, Job
from deskq.cli.connect import connect
from deskq.cli.jobs import Id
from deskq.cli.output import AsJson, out, plain, print_batch, print_job, print_json, warn
from deskq_schemas.batch import ID_PREFIX
from deskq_schemas.job import ErrorCode
from deskq_schemas.settling import DateOrder, DecimalMark, Finding, Reconciliation
from deskq_sheets.source import Source

_MOST_NAMED = 20
_COLUMN = "COLUMN[=THEIRS]"


def resolve(
    job_id: Id,
    done: Annotated[
        bool, Option("--done/--not-done", help="Whether its work is in the application.")
    ],
    output: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A field of a job's output.")
    ] = None,
    note: Annotated[str | None, Option(help="How you know.")] = None,
    error: Annotated[
        ErrorCode | None, Option(metavar="CODE", help="In a batch, only rows that failed so.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say what you have found in the application, of a job or of a batch's rows in doubt."""
    client, is_batch = connect(), job_id.startswith(ID_PREFIX)
    if output if is_batch else error:
        raise DeskqError("--output is for one job, and --error is for a batch.")
    if not is_batch:
        fields = _output_of(client.get(job_id), output) if output else None
        print_job(client.resolve(job_id, done=done, output=fields, note=note), as_json)
        return
    before = client.get_batch(job_id).effects["in_doubt"]
    print_batch(batch := client.resolve_batch(job_id, done=done, error=error, note=note), as_json)
    warn(f"Settled {before - batch.effects['in_doubt']:,} of {before:,} rows in doubt.")


def _output_of(job: Job, assignments: list[str]) -> dict[str, Any]:
    """A value is text, unless the job's schema wants another type."""
    fields = dict(job.output) if isinstance(job.output, dict) else {}
    for assignment in assignments:
        name, has_value, value = assignment.partition("=")
        if not (name and has_value):
            raise DeskqError("--output takes NAME=VALUE.")
        schema = (job.output_schema or {}).get("properties", {}).get(name)
        kind = schema.get("type", "string") if isinstance(schema, dict) else "string"
        try:
            fields[name] = value if "string" in kind else json.loads(value)
        except ValueError:
            raise DeskqError(f"--output {name} must be of the type {kind}, in JSON.") from None
    return fields


def reconcile(
    batch_id: Annotated[str, typer.Argument(metavar="BATCH")],
    against: Annotated[Path, Option(help="The application's export: CSV, a workbook or JSON.")],
    match: Annotated[list[str], Option(metavar=_COLUMN, help="It tells which record is a row's.")],
    compare: Annotated[
        list[str] | None, Option(metavar=_COLUMN, help="It must have the row's value.")
    ] = None,
    release_missing: Annotated[
        bool, Option("--release-missing", help="The export is whole, so free missing rows' keys.")
    ] = False,
    encoding: Annotated[str, Option(help="Of the file, such as cp1252.")] = "utf-8",
    sheet: Annotated[str | None, Option(help="Of a workbook.")] = None,
    date_order: Annotated[DateOrder | None, Option(help="Where a column does not tell.")] = None,
    decimal_mark: Annotated[DecimalMark | None, Option(help="Likewise.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare a batch with the application's own export, and settle each row by it."""
    matched, compared = _pairs(match), _pairs(compare or [])
    theirs = [*matched.values(), *compared.values()]
    numbers, records = Source(against, encoding, sheet).records(theirs)
    found = connect().reconcile(
        batch_id,
        records,
        record_numbers=numbers,
        match=matched,
        compare=compared,
        release_missing=release_missing,
        date_order=date_order,
        decimal_mark=decimal_mark,
    )
    if as_json:
        print_json(found)
    else:
        _print_findings(found, release_missing)
    raise typer.Exit(not found.agrees)


def _pairs(columns: list[str]) -> dict[str, str]:
    return {ours: theirs or ours for ours, _, theirs in (each.partition("=") for each in columns)}


def _print_findings(found: Reconciliation, release_missing: bool) -> None:
    lists = {"missing": found.missing, "doubled": found.doubled, "different": found.different}
    for kind, findings in lists.items():
        for finding in islice(findings, _MOST_NAMED):
            out.print(plain(f"Row {finding.row} is {kind}{_details(finding)}."), soft_wrap=True)
    counts = ", ".join(f"{len(findings):,} {kind}" for kind, findings in lists.items())
    print(f"{len(found.confirmed):,} confirmed, {counts}. {found.others:,} records match no row.")
    if max(map(len, lists.values())) > _MOST_NAMED:
        warn("--json lists them all.")
    if found.missing and not release_missing:
        warn("If the export is new and unfiltered, --release-missing lets missing rows run again.")


def _details(finding: Finding) -> str:
    told = [f"{d.place} is {d.ours!r}, and there {d.theirs!r}" for d in finding.differences]
    places = f" (in the export, row {', '.join(map(str, finding.records[:10]))})"
    return (places if finding.records else "") + ": " * bool(told) + "; ".join(told)


def export(
    job_id: Id, output: Annotated[Path, Option(metavar="FILE.zip", help="The file to write.")]
) -> None:
    """Write a job's or a batch's evidence as a zip file, which opens without deskq."""
    connect().export(job_id, output, timezone=get_localzone_name() or "UTC")
    print(f"Wrote {output}. Unpack it, and open index.html.")
