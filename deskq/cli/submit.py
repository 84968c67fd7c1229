"""`deskq submit`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from deskq import Client, DeskqError, Job
from deskq.cli.connect import connect
from deskq.cli.following import follow
from deskq.cli.output import AsJson, aside, plain, print_job


def submit(
    task: Annotated[str, typer.Argument(help="What to do, in plain language.")],
    wait: Annotated[bool, Option("--wait", help="Show progress until the end.")] = False,
    launch: Annotated[
        list[str] | None, Option(help="An app (editor, browser) or a URL to open first.")
    ] = None,
    collect: Annotated[
        list[str] | None, Option(help="A pattern of files to bring back, such as '*.txt'.")
    ] = None,
    save_to: Annotated[
        Path | None, Option(help="Wait, then save the collected files in this folder.")
    ] = None,
    pool: Annotated[str | None, Option(help="The pool of workers.")] = None,
    on_worker: Annotated[str | None, Option(help="The one worker that may run it.")] = None,
    priority: Annotated[int | None, Option(help="0 to 9, higher first.")] = None,
    model: Annotated[str | None, Option(help="In place of the worker's model.")] = None,
    max_steps: Annotated[int | None, Option(help="20 unless given.")] = None,
    timeout_seconds: Annotated[int | None, Option(help="900 unless given.")] = None,
    field: Annotated[
        list[str] | None, Option(metavar="NAME=JSON", help="Any other field of a job.")
    ] = None,
    idempotency_key: Annotated[str | None, Option(help="Makes running this again safe.")] = None,
    as_json: AsJson = False,
) -> None:
    """Queue a task."""
    named = {
        "launch": launch,
        "collect": collect,
        "pool": pool,
        "on_worker": on_worker,
        "priority": priority,
        "model": model,
        "max_steps": max_steps,
        "timeout_seconds": timeout_seconds,
    }
    fields: dict[str, Any] = {name: value for name, value in named.items() if value is not None}
    fields |= dict(map(_parse_field, field or ()))
    client = connect()
    job = client.submit(task, idempotency_key=idempotency_key, **fields)
    if wait or save_to:
        aside.print(plain(f"Submitted {job.id}. Ctrl-C stops watching, not the job.", "dim"))
        job = follow(client, job)
    if save_to:
        save_files(client, job, save_to)
    print_job(job, as_json)
    raise typer.Exit(job.ended and job.status != "completed")


def save_files(client: Client, job: Job, folder: Path) -> None:
    for artifact in job.artifacts:
        path = folder / artifact.name
        # The name comes from a worker, whose desktop is the least trusted place.
        if not artifact.problem and path.resolve().is_relative_to(folder.resolve()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(client.download(job, artifact.name))


def _parse_field(assignment: str) -> tuple[str, Any]:
    name, _, value = assignment.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        raise DeskqError(
            f"--field {name} needs JSON after the '=', such as 3 or '\"some text\"'."
        ) from None
