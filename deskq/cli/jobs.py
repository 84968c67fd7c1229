"""Commands about jobs that exist."""

from datetime import datetime
from itertools import islice
from typing import Annotated, Any

import typer

from deskq import Batch, DeskqError, Job
from deskq.cli.connect import connect
from deskq.cli.following import follow, follow_batch
from deskq.cli.outcomes import name_open_rows
from deskq.cli.output import (
    AsJson,
    Columns,
    coloured,
    one_line,
    out,
    print_batch,
    print_job,
    print_list,
    step_line,
    warn,
)
from deskq_schemas.account import Effect
from deskq_schemas.batch import ID_PREFIX
from deskq_schemas.job import Status

Id = Annotated[str, typer.Argument(metavar="ID", help="A job's or a batch's.")]


def _time_option(text: str) -> Any:
    formats = ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S%z"]
    return typer.Option(formats=formats, metavar="DATE", help=f"{text} 2026-12-31 17:00 is local.")


def status(job_id: Id, as_json: AsJson = False) -> None:
    """Show a job and its steps, or a batch."""
    client = connect()
    if job_id.startswith(ID_PREFIX):
        print_batch(client.get_batch(job_id), as_json)
        return
    job = client.get(job_id)
    print_job(job, as_json)
    for step in () if as_json else client.steps(job):
        out.print(step_line(step), soft_wrap=True)


def watch(job_id: Id, as_json: AsJson = False) -> None:
    """Follow a job's steps and make its decisions, or follow a batch's progress."""
    client = connect()
    if job_id.startswith(ID_PREFIX):
        batch = follow_batch(client, client.get_batch(job_id))
        print_batch(batch, as_json)
        raise typer.Exit(not name_open_rows(client, batch))
    job = follow(client, client.get(job_id), may_ask=True)
    print_job(job, as_json)
    raise typer.Exit(bool(job.missing_files) or not job.is_done)


def jobs(
    status: Annotated[Status | None, typer.Option(help="Only jobs with this status.")] = None,
    effect: Annotated[Effect | None, typer.Option(help="Only ended jobs with this effect.")] = None,
    batch: Annotated[str | None, typer.Option(help="Only this batch's, by row.")] = None,
    search: Annotated[str | None, typer.Option(help="Text in the task, row, key or error.")] = None,
    row: Annotated[int | None, typer.Option(min=1, help="A row's number in its file.")] = None,
    key: Annotated[str | None, typer.Option(help="The latest job with this key.")] = None,
    since: Annotated[datetime | None, _time_option("Submitted then or later.")] = None,
    before: Annotated[datetime | None, _time_option("Submitted earlier.")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    as_json: AsJson = False,
) -> None:
    """List the latest jobs."""
    columns: Columns[Job] = {
        "job": lambda job: job.id,
        "status": lambda job: coloured(job.status),
        "effect": lambda job: job.ended and coloured(job.effect),
        "worker": lambda job: job.worker,
        "task": lambda job: one_line(job.task),
    }
    filters: dict[str, Any] = {"search": search, "key": key, "since": since, "before": before}
    found = connect().jobs(status=status, effect=effect, batch=batch, row=row, **filters)
    print_list(islice(found, limit), as_json, columns)


def cancel(job_id: Id, as_json: AsJson = False) -> None:
    """Stop a job or a batch."""
    client = connect()
    if job_id.startswith(ID_PREFIX):
        print_batch(client.get_batch(client.cancel_batch(job_id), wait=2), as_json)
    else:
        print_job(client.get(client.cancel(job_id), wait=2), as_json)


def retry(
    job_id: Id,
    include_acted: Annotated[
        bool,
        typer.Option("--include-acted", help="In a batch, also failed jobs that are in doubt."),
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Even a job that is done, which may enter it twice.")
    ] = False,
    allow_site: Annotated[
        list[str] | None, typer.Option(help="A site that the job was kept from.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run an ended job again, or a batch's failed jobs."""
    if job_id.startswith(ID_PREFIX):
        if force or allow_site:
            raise DeskqError(f"{'--force' if force else '--allow-site'} is for one job.")
        client = connect()
        print_batch(batch := client.retry_batch(job_id, include_acted=include_acted), as_json)
        _explain_retry(batch)
        name_open_rows(client, batch)
    else:
        print_job(connect().retry(job_id, force=force, allow_sites=allow_site or ()), as_json)


def _explain_retry(batch: Batch) -> None:
    if not (report := batch.last_retry):
        return
    warn(f"Took {report.taken:,} failed rows to run again.")
    if report.left_acted:
        warn(
            f"Left {report.left_acted:,} that had acted and are in doubt. "
            "Settle them with `deskq resolve` or `deskq reconcile`, and then retry."
        )
    if report.left_superseded:
        warn(f"Left {report.left_superseded:,} whose keys later jobs hold.")


def delete(job_id: Id) -> None:
    """Delete an ended job or batch, with its screenshots, files and recipes. Its keys stay."""
    client = connect()
    (client.delete_batch if job_id.startswith(ID_PREFIX) else client.delete)(job_id)
    print(f"Deleted {job_id}.")


def takeover(job_id: Annotated[str, typer.Argument(metavar="JOB")]) -> None:
    """Stop a job's agent, and print a link to its desktop."""
    client = connect()
    print(client.dashboard_link(client.take_over(job_id)))


def handback(
    job_id: Annotated[str, typer.Argument(metavar="JOB")],
    message: Annotated[str | None, typer.Option(help="For the model.")] = None,
    as_json: AsJson = False,
) -> None:
    """Let the agent go on after a takeover."""
    print_job(connect().hand_back(job_id, message), as_json)
