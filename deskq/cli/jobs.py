"""Commands about jobs that exist."""

from itertools import islice
from typing import Annotated

import typer

from deskq import Job
from deskq.cli.connect import connect
from deskq.cli.output import (
    AsJson,
    coloured,
    one_line,
    out,
    print_job,
    print_json,
    print_table,
    step_line,
)
from deskq_schemas.base import Page
from deskq_schemas.job import Status

Id = Annotated[str, typer.Argument(metavar="ID")]


def status(job_id: Id, as_json: AsJson = False) -> None:
    """Show a job and its steps."""
    client = connect()
    job = client.get(job_id)
    print_job(job, as_json)
    for step in () if as_json else client.steps(job):
        out.print(step_line(step), soft_wrap=True)


def jobs(
    status: Annotated[Status | None, typer.Option(help="Only jobs with this status.")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    as_json: AsJson = False,
) -> None:
    """List the latest jobs."""
    found = list(islice(connect().jobs(status=status), limit))
    if as_json:
        print_json(Page[Job](items=found))
        return
    rows = [(job.id, coloured(job.status), job.worker, one_line(job.task)) for job in found]
    print_table(("job", "status", "worker", "task"), rows)


def cancel(job_id: Id, as_json: AsJson = False) -> None:
    """Stop a job."""
    client = connect()
    print_job(client.get(client.cancel(job_id), wait=2), as_json)


def retry(job_id: Id, as_json: AsJson = False) -> None:
    """Run an ended job again, as a new job."""
    print_job(connect().retry(job_id), as_json)
