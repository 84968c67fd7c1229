"""Sees a job or a batch through, and says what came of it."""

import sys
from itertools import islice
from pathlib import Path

import typer

from deskq import Batch, Client, Job
from deskq.cli.following import follow, follow_batch
from deskq.cli.output import aside, one_line, plain, print_batch, print_job, warn
from deskq_sheets.results_workbook import reason_of

_MOST_NAMED = 20


def see_job_through(
    client: Client, job: Job, wait: bool, save_to: Path | None, as_json: bool
) -> None:
    if wait:
        aside.print(plain(f"Submitted {job.id}. Ctrl-C stops watching, not the job.", "dim"))
        job = follow(client, job, may_ask=sys.stdin.isatty())
    if save_to:
        _report_saved(_save_files(client, job, save_to), save_to)
    print_job(job, as_json)
    raise typer.Exit(wait and bool(job.missing_files or not job.is_done))


def see_batch_through(
    client: Client, batch: Batch, wait: bool, save_to: Path | None, as_json: bool
) -> None:
    if wait:
        aside.print(plain(f"Submitted {batch.id}. Ctrl-C stops watching, not the batch.", "dim"))
        batch = follow_batch(client, batch)
    if save_to:
        jobs = (job for job in client.jobs(batch=batch) if not job.forgotten)
        saved = sum(_save_files(client, job, save_to / str(job.position)) for job in jobs)
        _report_saved(saved, save_to)
    print_batch(batch, as_json)
    raise typer.Exit(wait and not name_open_rows(client, batch))


def name_open_rows(client: Client, batch: Batch) -> bool:
    """Names those that have ended undone, and those that an earlier job holds and has not done.
    True if every row is done."""
    done = batch.effects["claimed"] + batch.effects["confirmed"]
    if done == batch.total and not (batch.already or batch.files_missing):
        return True
    is_worth_naming = (job for job in client.jobs(batch=batch) if _is_open(job))
    named = list(islice(is_worth_naming, _MOST_NAMED + 1))
    for job in named[:_MOST_NAMED]:
        reason = one_line(reason_of(job), 500)
        warn(f"Row {job.row_number or job.position} is {job.status}. {reason}")
    if len(named) > _MOST_NAMED:
        warn(f"`deskq results {batch.id} --output results.xlsx` has the rest.")
    if batch.effects["in_doubt"]:
        warn(
            "A row in doubt does not run again until `deskq resolve` or `deskq reconcile` says so."
        )
    return not named and batch.ended and not batch.counts["cancelled"]


def _is_open(job: Job) -> bool:
    """Of a batch that was cancelled, the rows that never began would be too many."""
    is_unbegun = not job.ended or (job.status == "cancelled" and job.effect == "none")
    return bool(job.missing_files) or (not job.is_done and (job.already or not is_unbegun))


def _save_files(client: Client, job: Job, folder: Path) -> int:
    saved = 0
    for artifact in job.artifacts:
        path = folder / artifact.name
        # The name comes from a worker, whose desktop is the least trusted place.
        if not artifact.problem and path.resolve().is_relative_to(folder.resolve()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(client.download(job, artifact.name))
            saved += 1
    return saved


def _report_saved(files: int, folder: Path) -> None:
    if files:
        aside.print(plain(f"Saved {files} file{'s' * (files > 1)} in {folder}."), soft_wrap=True)
    else:
        warn("Nothing was saved: no file was brought back by --collect.")
