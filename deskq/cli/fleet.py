"""Commands about the fleet."""

import re
from typing import Annotated

import typer

from deskq import DeskqError, Worker
from deskq.cli.connect import connect
from deskq.cli.output import AsJson, Columns, coloured, print_batch, print_item, print_list
from deskq_schemas.batch import ID_PREFIX

Subject = Annotated[str, typer.Argument(metavar="ID", help="A worker's name or a batch's id.")]

_COLUMNS: Columns[Worker] = {
    "worker": lambda worker: worker.name,
    "state": lambda worker: coloured(worker.state),
    "host": lambda worker: worker.host,
    "pools": lambda worker: ", ".join(worker.pools),
    "screen": lambda worker: worker.screen and f"{worker.screen.width}x{worker.screen.height}",
    "model": lambda worker: worker.model,
    "version": lambda worker: worker.version,
    "job or reason": lambda worker: " ".join(filter(None, (worker.job, worker.reason))),
}


def workers(as_json: AsJson = False) -> None:
    """List the workers."""
    print_list(connect().workers(), as_json, _COLUMNS)


def dashboard() -> None:
    """Print a link that signs one browser in to the dashboard."""
    print(connect().dashboard_link())


def pause(subject: Subject, as_json: AsJson = False) -> None:
    """Let a worker or a batch finish the jobs in hand, and start no other."""
    client = connect()
    if _is_batch(subject):
        print_batch(client.pause_batch(subject), as_json)
    else:
        print_item(client.pause_worker(subject), as_json, _COLUMNS)


def resume(
    subject: Subject,
    max_cost: Annotated[float | None, typer.Option(help="A batch's new one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Undo a pause or an emergency stop."""
    client = connect()
    if _is_batch(subject):
        print_batch(client.resume_batch(subject, max_cost=max_cost), as_json)
    else:
        print_item(client.resume_worker(subject), as_json, _COLUMNS)


def _is_batch(subject: str) -> bool:
    if re.fullmatch(r"job_[0-9a-f]{20}(_\d+)?", subject):
        raise DeskqError("Only a worker or a batch can be paused. A job can be cancelled.")
    return re.fullmatch(rf"{ID_PREFIX}[0-9a-f]{{20}}", subject) is not None  # not "batch_runner"
