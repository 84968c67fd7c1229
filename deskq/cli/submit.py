"""`deskq submit`."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from deskq import ApiError, Batch, Client, DeskqError, Job
from deskq.cli.connect import connect
from deskq.cli.following import follow, follow_batch
from deskq.cli.output import AsJson, aside, plain, print_batch, print_job
from deskq.files.tasks import TaskFile, read_tasks
from deskq_schemas.replay import ReplayMode
from deskq_schemas.template import require_secrets


def _batch_option(text: str) -> Any:
    return Option(help=text, rich_help_panel="A batch")


def submit(
    task: Annotated[str | None, typer.Argument(help="What to do, in plain language.")] = None,
    file: Annotated[
        Path | None, _batch_option("CSV, TSV, xlsx, JSON Lines, or one task a line.")
    ] = None,
    template: Annotated[str | None, _batch_option("The task of each row: Enter {{name}}")] = None,
    encoding: Annotated[str, _batch_option("Of the file, such as cp1252.")] = "utf-8",
    sheet: Annotated[str | None, _batch_option("Of a workbook.")] = None,
    max_concurrent: Annotated[int | None, _batch_option("Jobs at a time.")] = None,
    pause_after_failures: Annotated[int, _batch_option("In a row; 0 for never.")] = 5,
    replay: Annotated[
        ReplayMode | None, _batch_option("Repeat what the model did for the first rows.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only print the tasks.")] = False,
    wait: Annotated[bool, Option("--wait", help="Show progress until the end.")] = False,
    launch: Annotated[
        list[str] | None, Option(help="An app, such as spreadsheet, or a URL to open first.")
    ] = None,
    collect: Annotated[
        list[str] | None, Option(help="A pattern of files to bring back, such as '*.txt'.")
    ] = None,
    attach: Annotated[list[Path] | None, Option(help="A file for the job's folder.")] = None,
    secret: Annotated[
        list[str] | None, Option(metavar="NAME", help="A secret, from this environment variable.")
    ] = None,
    save_to: Annotated[
        Path | None, Option(help="Wait, then save the collected files in this folder.")
    ] = None,
    pool: Annotated[str | None, Option(help="The pool of workers.")] = None,
    on_worker: Annotated[str | None, Option(help="The one worker that may run it.")] = None,
    priority: Annotated[int | None, Option(help="0 to 9, higher first.")] = None,
    model: Annotated[str | None, Option(help="In place of the worker's model.")] = None,
    approval: Annotated[
        Literal["none", "each"] | None, Option(help="Whether each action waits for a person.")
    ] = None,
    max_steps: Annotated[int | None, Option(help="20 unless given.")] = None,
    timeout_seconds: Annotated[int | None, Option(help="900 unless given.")] = None,
    field: Annotated[
        list[str] | None, Option(metavar="NAME=JSON", help="Any other field of a job.")
    ] = None,
    idempotency_key: Annotated[str | None, Option(help="Makes running this again safe.")] = None,
    as_json: AsJson = False,
) -> None:
    """Queue a task, or a batch of them from a file."""
    if file and task is not None:
        raise DeskqError("With --file, give each row's task as --template.")
    if not file and (task is None or template):
        raise DeskqError("Give a task, or a --file for a batch.")
    if replay and not file:
        raise DeskqError("--replay needs a --file and a --template.")
    named = {
        "launch": launch,
        "collect": collect,
        "pool": pool,
        "on_worker": on_worker,
        "priority": priority,
        "model": model,
        "approval": approval,
        "max_steps": max_steps,
        "timeout_seconds": timeout_seconds,
    }
    fields: dict[str, Any] = {name: value for name, value in named.items() if value is not None}
    fields |= dict(map(_parse_field, field or ()))
    if secret:
        fields["secrets"] = {name: _from_environment(name) for name in secret}
    tasks = read_tasks(file, template, _expected_texts(fields), encoding, sheet) if file else None
    if dry_run:
        _check_secrets(task, tasks, fields)
        _print_tasks(tasks.tasks if tasks else [task or ""], as_json)
        return
    client, wait = connect(), wait or save_to is not None
    if attach:
        fields["files"] = _uploaded(client, attach, idempotency_key)
    fields["idempotency_key"] = idempotency_key
    if tasks:
        brakes = {"max_concurrent": max_concurrent, "pause_after_failures": pause_after_failures}
        batch = _submit_file(client, tasks, fields | brakes | {"replay": replay})
        _see_batch_through(client, batch, wait, save_to, as_json)
    else:
        _see_job_through(client, client.submit(task or "", **fields), wait, save_to, as_json)


def _see_job_through(
    client: Client, job: Job, wait: bool, save_to: Path | None, as_json: bool
) -> None:
    if wait:
        aside.print(plain(f"Submitted {job.id}. Ctrl-C stops watching, not the job.", "dim"))
        job = follow(client, job, may_ask=sys.stdin.isatty())
    if save_to:
        _report_saved(_save_files(client, job, save_to), save_to)
    print_job(job, as_json)
    raise typer.Exit(wait and job.status != "completed")


def _see_batch_through(
    client: Client, batch: Batch, wait: bool, save_to: Path | None, as_json: bool
) -> None:
    if wait:
        aside.print(plain(f"Submitted {batch.id}. Ctrl-C stops watching, not the batch.", "dim"))
        batch = follow_batch(client, batch)
    if save_to:
        jobs = client.jobs(batch=batch)
        saved = sum(_save_files(client, job, save_to / str(job.position)) for job in jobs)
        _report_saved(saved, save_to)
    print_batch(batch, as_json)
    raise typer.Exit(wait and batch.counts["completed"] < batch.total)


def _submit_file(client: Client, tasks: TaskFile, fields: dict[str, Any]) -> Batch:
    try:
        if tasks.template is None:
            return client.submit_batch(tasks.items, **fields)
        return client.submit_batch(template=tasks.template, rows=tasks.items, **fields)
    except ApiError as refusal:
        # The API counts jobs, but the user counts the file's rows.
        place = re.compile(r"^(?:row|job) (\d+)")
        raise DeskqError(place.sub(lambda n: tasks.places[int(n[1]) - 1], str(refusal))) from None


def _check_secrets(task: str | None, tasks: TaskFile | None, fields: dict[str, Any]) -> None:
    """As the API would. A job of a file may bring secrets of its own."""
    jobs: dict[str, dict[str, Any]] = {"": {"task": task, "template": tasks and tasks.template}}
    if tasks and tasks.template is None:
        jobs = {f"{place}: ": job for place, job in zip(tasks.places, tasks.items, strict=True)}
    for place, own in jobs.items():
        job = fields | own
        texts = {name: str(job.get(name)) for name in ("task", "template", "instructions")}
        try:
            require_secrets(job["secrets"] if isinstance(job.get("secrets"), dict) else (), **texts)
        except ValueError as error:
            raise DeskqError(f"{place}{error}") from None


def _print_tasks(tasks: list[str], as_json: bool) -> None:
    if as_json:
        print(json.dumps(tasks, indent=2))
    else:
        print("\n".join(plain(task.replace("\n", "\n    ")).plain for task in tasks))


def _expected_texts(fields: dict[str, Any]) -> list[str]:
    """They take row values too, so their columns are needed like the template's."""
    expect = fields.get("expect")
    listed = [each for each in expect if isinstance(each, dict)] if isinstance(expect, list) else []
    return [text for each in listed for text in each.values() if isinstance(text, str)]


def _from_environment(name: str) -> str:
    # Not from the command line, which other users and the shell's history can read.
    if not os.environ.get(name):
        raise DeskqError("--secret takes the name of an environment variable that is set.")
    return os.environ[name]


def _uploaded(client: Client, paths: list[Path], key: str | None) -> dict[str, str]:
    if len({path.name for path in paths}) < len(paths):
        raise DeskqError("Two of the files to attach have the same name.")
    return {path.name: client.upload(path, idempotency_key=key) for path in paths}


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
        aside.print("Nothing was saved: no file was brought back by --collect.", style="yellow")


def _parse_field(assignment: str) -> tuple[str, Any]:
    name, _, value = assignment.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        raise DeskqError(
            f"--field {name} needs JSON after the '=', such as 3 or '\"some text\"'."
        ) from None
