"""Commands about the fleet."""

import re
from typing import Annotated

import typer

from deskq import Batch, DeskqError, Worker
from deskq.cli.connect import connect
from deskq.cli.output import AsJson, coloured, print_batch, print_json, print_table
from deskq_schemas.base import Page
from deskq_schemas.batch import ID_PREFIX

Subject = Annotated[str, typer.Argument(metavar="ID", help="A worker's name or a batch's id.")]


def workers(as_json: AsJson = False) -> None:
    """List the workers."""
    found = connect().workers()
    if as_json:
        print_json(Page[Worker](items=found))
    else:
        _print_workers(found)


def dashboard() -> None:
    """Print a link that signs one browser in to the dashboard."""
    print(connect().dashboard_link())


def pause(subject: Subject, as_json: AsJson = False) -> None:
    """Let a worker or a batch finish the jobs in hand, and start no other."""
    client = connect()
    _print((client.pause_batch if _is_batch(subject) else client.pause_worker)(subject), as_json)


def resume(
    subject: Subject,
    max_cost: Annotated[float | None, typer.Option(help="A batch's new one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Undo a pause or an emergency stop."""
    client = connect()
    if _is_batch(subject):
        _print(client.resume_batch(subject, max_cost=max_cost), as_json)
    else:
        _print(client.resume_worker(subject), as_json)


def _is_batch(subject: str) -> bool:
    if re.fullmatch(r"job_[0-9a-f]{20}(_\d+)?", subject):
        raise DeskqError("Only a worker or a batch can be paused. A job can be cancelled.")
    return re.fullmatch(rf"{ID_PREFIX}[0-9a-f]{{20}}", subject) is not None  # not "batch_runner"


def _print(subject: Worker | Batch, as_json: bool) -> None:
    if isinstance(subject, Batch):
        print_batch(subject, as_json)
    elif as_json:
        print_json(subject)
    else:
        _print_workers([subject])


def _print_workers(found: list[Worker]) -> None:
    rows = [
        (
            worker.name,
            coloured(worker.state),
            worker.host,
            ", ".join(worker.pools),
            worker.screen and f"{worker.screen.width}x{worker.screen.height}",
            worker.model,
            worker.version,
            " ".join(filter(None, (worker.job, worker.reason))),
        )
        for worker in found
    ]
    columns = ("worker", "state", "host", "pools", "screen", "model", "version", "job or reason")
    print_table(columns, rows)
