"""What the commands print. Text from users, models and screens is never markup."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Annotated, TypeVar

import typer
from pydantic import BaseModel
from rich.console import Console
from rich.table import Table
from rich.text import Text

from deskq_schemas.account import Settlement
from deskq_schemas.api_key import FROM_SETTINGS
from deskq_schemas.base import Page
from deskq_schemas.batch import Batch
from deskq_schemas.entry import Entry
from deskq_schemas.job import Job
from deskq_schemas.replay import ReplayReport
from deskq_schemas.step import Step

out = Console(highlight=False)
aside = Console(highlight=False, stderr=True)

Item = TypeVar("Item", bound=BaseModel)
Columns = Mapping[str, Callable[[Item], object]]
AsJson = Annotated[bool, typer.Option("--json", help="Print the API's object and nothing else.")]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_COLOURS = {
    **dict.fromkeys(("completed", "done", "idle", "ok", "confirmed"), "green"),
    **dict.fromkeys(("running", "busy"), "cyan"),
    **dict.fromkeys(("failed", "unhealthy", "unknown"), "red"),
    **dict.fromkeys(
        ("needs_input", "waiting", "paused", "skipped", "refused", "warning", "in_doubt"), "yellow"
    ),
}


def plain(text: object, style: str = "") -> Text:
    """Without control characters, which could rewrite the terminal."""
    return Text(_CONTROL.sub("\ufffd", str(text)), style)


def coloured(state: str) -> Text:
    return plain(state, _COLOURS.get(state, "dim"))


def one_line(text: str, most: int = 60) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


def complain(message: str) -> None:
    aside.print(Text.assemble(("Error: ", "bold red"), plain(message)), soft_wrap=True)


def warn(message: str) -> None:
    aside.print(plain(message, "yellow"), soft_wrap=True)


def print_json(record: BaseModel) -> None:
    print(json.dumps(record.model_dump(mode="json"), indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*headings, box=None, pad_edge=False, header_style="dim")
    table.columns[0].no_wrap = True  # an id is no use in part
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell or "") for cell in row))
    out.print(table)


def print_list(items: Iterable[Item], as_json: bool, columns: Columns[Item]) -> None:
    if as_json:
        print_json(Page(items=list(items)))
    else:
        print_table(list(columns), ([cell(item) for cell in columns.values()] for item in items))


def print_item(item: Item, as_json: bool, columns: Columns[Item]) -> None:
    if as_json:
        print_json(item)
    else:
        print_list([item], as_json=False, columns=columns)


def local_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}" if moment else ""


def print_fields(**fields: object) -> None:
    for name, value in fields.items():
        if value:
            indented = str(value).replace("\n", "\n" + " " * 9)
            shown = value if isinstance(value, Text) else plain(indented)
            out.print(Text.assemble((f"{name:9}", "dim"), shown), soft_wrap=True)


def print_job(job: Job, as_json: bool) -> None:
    if as_json:
        print_json(job)
        return
    files = [f"{file.name} ({file.problem or f'{file.size:,} bytes'})" for file in job.artifacts]
    print_fields(
        job=job.id,
        task=one_line(job.task, 200),
        status=coloured(job.status) + (" (cancelling)" * (job.cancel_requested and not job.ended)),
        effect=job.ended and coloured(job.effect) + (" (a look-up is due)" * job.lookup_due),
        settled="\n".join(map(_describe_settlement, job.settlements)),
        key=job.key,
        lock=job.lock,
        by=job.submitted_by != FROM_SETTINGS and job.submitted_by,
        sites=job.keeps_to_sites and (", ".join(job.sites) or "none"),
        hint=job.hint,
        waiting=job.pending and f"step {job.pending.step}; decide with `deskq watch {job.id}`",
        worker=job.worker,
        steps=job.step_count,
        error=job.error and f"{job.error.code}: {job.error.message}",
        answer=None if job.error and job.error.code == "gave_up" else job.answer,
        output=job.output is not None and json.dumps(job.output, ensure_ascii=False),
        verified=job.verified and "yes",
        entries="\n".join(map(_describe_entry, job.entries)),
        files=", ".join(files),
        warning="\n".join(job.warnings),
    )


def _describe_settlement(settled: Settlement) -> str:
    return f"{settled.effect} by {settled.by} at {local_time(settled.at)}. {settled.note or ''}"


def _describe_entry(entry: Entry) -> str:
    typed, found = (json.dumps(text, ensure_ascii=False) for text in (entry.typed, entry.found))
    shown = typed if entry.found in (None, entry.typed) else f"{typed}, found {found}"
    reason = f" ({entry.reason})" if entry.reason else ""
    return f"{entry.state:11} {entry.field or f'step {entry.step}'}: {shown}{reason}"


def describe_counts(batch: Batch) -> Text:
    counts = [coloured(status) + f" {n:,}" for status, n in batch.counts.items() if n]
    if doubts := batch.effects.get("in_doubt"):  # which may be among the rows that it left out
        counts.append(coloured("in_doubt") + f" {doubts:,}")
    return Text(", ").join([*counts, *[coloured("paused")] * batch.paused])


def print_batch(batch: Batch, as_json: bool) -> None:
    if as_json:
        print_json(batch)
        return
    print_fields(
        batch=batch.id,
        task=one_line(batch.title, 200),
        follows=batch.from_batch and batch.from_batch + ", with more to come" * batch.awaits_rows,
        jobs=describe_counts(batch),
        effects=", ".join(f"{effect} {n:,}" for effect, n in batch.effects.items() if n),
        lookups=batch.lookups_due and f"{batch.lookups_due:,} due",
        pace=batch.jobs_per_minute and _describe_pace(batch, batch.jobs_per_minute),
        hint=batch.hint,
        already=batch.already and f"{batch.already:,} rows were left out, as their keys are held",
        changed=batch.changed_rows
        and f"row {', '.join(map(str, batch.changed_rows))}: changed since, and not entered again",
        cost=batch.usage.cost and f"{batch.usage.cost:.4g}",
        errors=", ".join(f"{code} {n:,}" for code, n in batch.errors.items()),
        paused=batch.paused and f"{batch.pause_reason} `deskq resume {batch.paused_at}` goes on.",
        replay=batch.replay_report and _describe_replay(batch.replay_report),
    )


def _describe_pace(batch: Batch, jobs_per_minute: float) -> str:
    left = batch.counts["queued"] + batch.counts["running"] + batch.counts["needs_input"]
    return f"{jobs_per_minute:,.1f} jobs a minute, so about {left / jobs_per_minute:,.0f} min to go"


def _describe_replay(report: ReplayReport) -> str:
    cost = "" if report.cost_saved is None else f", and a cost of {report.cost_saved:.2f}"
    lines = [
        f"{report.replayed_steps:,} steps replayed and {report.model_steps:,} by the model, which "
        f"saved about {report.requests_saved:,.0f} requests{cost}",
        *(
            f"{m.rows:,} missed at step {m.step}. {m.reason or f'The last differed in {m.region}.'}"
            for m in report.misses
        ),
        report.problem,
        report.recipe and f"`deskq recipes show {report.recipe}` lists the steps.",
    ]
    return "\n".join(filter(None, lines))


def step_line(step: Step) -> Text:
    arguments = json.dumps(step.arguments, ensure_ascii=False)
    target = f" on {one_line(step.target.label, 30)}" if step.target and step.target.label else ""
    return Text.assemble(
        (f"{step.number:3} ", "dim"),
        plain(f"{step.tool} {one_line(arguments, 70)}{target}: "),
        coloured(step.outcome or ("waiting" if step.decision == "waiting" else "running")),
        (" (replayed)" * (step.source == "replay"), "dim"),
        plain(f" (decided by {step.decided_by})" if step.decided_by else "", "dim"),
    )
