"""`deskq schedules`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from deskq import DeskqError, Schedule
from deskq.cli.connect import connect, remove_known
from deskq.cli.options import secrets_from_environment
from deskq.cli.output import AsJson, Columns, local_time, one_line, print_item, print_list

app = typer.Typer()

_COLUMNS: Columns[Schedule] = {
    "schedule": lambda each: each.name,
    "when": lambda each: f"{each.cron} {each.timezone}",
    "next": lambda each: "paused" if each.paused else local_time(each.next_at),
    "last": lambda each: local_time(each.last_at),
    "result": lambda each: each.problem or each.last_run,
    "failing": lambda each: each.failed_runs and f"{each.failed_runs} in a row",
    "skipped": lambda each: each.skipped,
    "task": lambda each: one_line(each.title, 40),
}


@app.callback(invoke_without_command=True)
def schedules(context: typer.Context, as_json: AsJson = False) -> None:
    """List the schedules, with their next and last runs."""
    if not context.invoked_subcommand:
        print_list(connect().schedules(), as_json, _COLUMNS)


@app.command()
def add(
    name: str,
    cron: Annotated[str, typer.Option(help="Such as '0 7 * * MON-FRI'.")],
    task: Annotated[str | None, typer.Argument(help="What to do, in plain language.")] = None,
    timezone: Annotated[str, typer.Option(help="Such as Europe/Berlin.")] = "UTC",
    job: Annotated[Path | None, typer.Option(help="A job's fields, as JSON.")] = None,
    batch: Annotated[Path | None, typer.Option(help="A batch's request, as JSON.")] = None,
    launch: Annotated[list[str] | None, typer.Option(help="An app or a URL to open.")] = None,
    site: Annotated[list[str] | None, typer.Option(help="Where else it may go.")] = None,
    profile: Annotated[str | None, typer.Option(help="A kept sign-in.")] = None,
    pool: Annotated[str | None, typer.Option(help="The pool of workers.")] = None,
    secret: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="From this environment variable.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Have a job or a batch submitted at set times."""
    if bool(batch) == bool(task or job):
        raise DeskqError("Give a task or a --job, or else a --batch.")
    named = {"task": task, "launch": launch, "sites": site, "profile": profile, "pool": pool}
    fields: dict[str, Any] = {name: value for name, value in named.items() if value}
    if secret:
        fields["secrets"] = secrets_from_environment(secret)
    request = _read(path) if (path := job or batch) else {}
    if batch:
        request["defaults"] = (request.get("defaults") or {}) | fields
    work = {"batch": request} if batch else {"job": request | fields}
    print_item(connect().add_schedule(name, cron, timezone, **work), as_json, _COLUMNS)


@app.command()
def pause(name: str, as_json: AsJson = False) -> None:
    """Submit nothing until it is resumed."""
    print_item(connect().pause_schedule(name), as_json, _COLUMNS)


@app.command()
def resume(name: str, as_json: AsJson = False) -> None:
    """Go on from its next time."""
    print_item(connect().resume_schedule(name), as_json, _COLUMNS)


@app.command()
def run(name: str, as_json: AsJson = False) -> None:
    """Submit it now."""
    print_item(schedule := connect().run_schedule(name), as_json, _COLUMNS)
    raise typer.Exit(bool(schedule.problem))


@app.command()
def remove(name: str) -> None:
    """Remove a schedule. What it has submitted stays."""
    client = connect()
    names = (schedule.name for schedule in client.schedules())
    remove_known("schedule", name, names, client.remove_schedule)


def _read(path: Path) -> dict[str, Any]:
    try:
        request = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise DeskqError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(request, dict):
        raise DeskqError(f"{path} must hold one JSON object.")
    return request
