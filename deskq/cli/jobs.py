"""Commands about jobs that exist."""

from itertools import islice
from typing import Annotated

import typer

from deskq import Job
from deskq.cli.connect import connect
from deskq.cli.following import follow, follow_batch
from deskq.cli.output import (
    AsJson,
    coloured,
    one_line,
    out,
    print_batch,
    print_job,
    print_json,
    print_table,
    step_line,
)
from deskq_schemas.base import Page
from deskq_schemas.batch import ID_PREFIX
from deskq_schemas.job import Status

Id = Annotated[str, typer.Argument(metavar="ID", help="A job's or a batch's.")]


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
        raise typer.Exit(batch.counts["completed"] < batch.total)
    job = follow(client, client.get(job_id), may_ask=True)
    print_job(job, as_json)
    raise typer.Exit(job.status != "completed")


def jobs(
    status: Annotated[Status | None, typer.Option(help="Only jobs with this status.")] = None,
    batch: Annotated[str | None, typer.Option(help="Only this batch's, by row.")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    as_json: AsJson = False,
) -> None:
    """List the latest jobs."""
    found = list(islice(connect().jobs(status=status, batch=batch), limit))
    if as_json:
        print_json(Page[Job](items=found))
        return
    rows = [(job.id, coloured(job.status), job.worker, one_line(job.task)) for job in found]
    print_table(("job", "status", "worker", "task"), rows)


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
        bool, typer.Option("--include-acted", help="In a batch, also failed jobs that have acted.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run an ended job again, or a batch's failed jobs."""
    if job_id.startswith(ID_PREFIX):
        print_batch(connect().retry_batch(job_id, include_acted=include_acted), as_json)
    else:
        print_job(connect().retry(job_id), as_json)
