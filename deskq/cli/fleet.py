"""Commands about workers."""

from typing import Annotated

import typer

from deskq import Worker
from deskq.cli.connect import connect
from deskq.cli.output import AsJson, coloured, print_json, print_table
from deskq_schemas.base import Page

Subject = Annotated[str, typer.Argument(metavar="ID", help="A worker's name.")]


def workers(as_json: AsJson = False) -> None:
    """List the workers."""
    found = connect().workers()
    if as_json:
        print_json(Page[Worker](items=found))
    else:
        _print_workers(found)


def pause(subject: Subject, as_json: AsJson = False) -> None:
    """Let a worker finish its job and take no other."""
    _print_worker(connect().pause_worker(subject), as_json)


def resume(subject: Subject, as_json: AsJson = False) -> None:
    """Undo a pause or an emergency stop."""
    _print_worker(connect().resume_worker(subject), as_json)


def _print_worker(worker: Worker, as_json: bool) -> None:
    if as_json:
        print_json(worker)
    else:
        _print_workers([worker])


def _print_workers(found: list[Worker]) -> None:
    rows = [
        (
            worker.name,
            coloured(worker.state),
            worker.host,
            ", ".join(worker.pools),
            worker.screen and f"{worker.screen.width}x{worker.screen.height}",
            worker.model,
            " ".join(filter(None, (worker.job, worker.reason))),
        )
        for worker in found
    ]
    print_table(("worker", "state", "host", "pools", "screen", "model", "job or reason"), rows)
