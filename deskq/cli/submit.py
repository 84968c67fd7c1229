"""`deskq submit`."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from deskq import ApiError, Client, DeskqError
from deskq.cli.attachments import attached
from deskq.cli.connect import connect
from deskq.cli.option_groups import with_option_groups
from deskq.cli.outcomes import see_batch_through, see_job_through
from deskq.cli.output import AsJson, warn
from deskq.cli.previews import print_preview, print_tasks
from deskq_schemas.replay import ReplayMode
from deskq_schemas.template import columns_in, render_address, require_secrets
from deskq_sheets.doubts import Doubt
from deskq_sheets.tasks import Choices, TaskFile, read_tasks

_SOME_FILE = "file_" + "0" * 20  # a dry run uploads nothing


def _batch_option(text: str, *names: str) -> Any:
    return Option(*names, help=text, rich_help_panel="A batch")


@dataclass
class BatchOptions:
    template: Annotated[str | None, _batch_option("The task of each row: Enter {{name}}")] = None
    encoding: Annotated[str, _batch_option("Of the file, such as cp1252.")] = "utf-8"
    sheet: Annotated[str | None, _batch_option("Of a workbook.")] = None
    rows: Annotated[str | None, _batch_option("Only these, as the sheet numbers them: 4-6,9")] = (
        None
    )
    optional: Annotated[list[str] | None, _batch_option("A column that may be empty.")] = None
    skip: Annotated[list[Doubt] | None, _batch_option("Rows to leave out.")] = None
    stored_values: Annotated[
        bool,
        _batch_option("Type numbers unrounded, not as their cells show them.", "--stored-values"),
    ] = False
    max_concurrent: Annotated[int | None, _batch_option("Jobs at a time.")] = None
    pause_after_failures: Annotated[int, _batch_option("In a row; 0 for never.")] = 5
    replay: Annotated[
        ReplayMode | None, _batch_option("Repeat what the model did for the first rows.")
    ] = None
    again: Annotated[bool, _batch_option("Even rows that have been run before.", "--again")] = False


@dataclass
class JobOptions:
    """Each is a job's field of that name."""

    key: Annotated[
        str | None, Option(help="Names the work, so that it is done once: invoice-{{Number}}")
    ] = None
    lookup: Annotated[
        str | None, Option(help="A task that searches for its work, should it end in doubt.")
    ] = None
    lock: Annotated[
        str | None, Option(help="Jobs with the same one take turns: account-{{Account}}")
    ] = None
    lock_limit: Annotated[int | None, Option(help="How many share the lock. 1 unless given.")] = (
        None
    )
    launch: Annotated[
        list[str] | None, Option(help="An app, such as spreadsheet, or a URL to open first.")
    ] = None
    collect: Annotated[
        list[str] | None, Option(help="A pattern of files to bring back, such as '*.txt'.")
    ] = None
    sites: Annotated[
        list[str] | None,
        Option("--site", help="Where it may go and type secrets, beside its --launch addresses."),
    ] = None
    profile: Annotated[str | None, Option(help="A kept sign-in, which the first job makes.")] = None
    pool: Annotated[str | None, Option(help="The pool of workers.")] = None
    on_worker: Annotated[str | None, Option(help="The one worker that may run it.")] = None
    priority: Annotated[int | None, Option(help="0 to 9, higher first.")] = None
    model: Annotated[str | None, Option(help="In place of the worker's model.")] = None
    approval: Annotated[
        Literal["none", "each"] | None, Option(help="Whether each action waits for a person.")
    ] = None
    max_steps: Annotated[int | None, Option(help="20 unless given.")] = None
    timeout_seconds: Annotated[int | None, Option(help="900 unless given.")] = None


@dataclass
class Inputs:
    attach: Annotated[
        list[Path] | None,
        Option(help="A file for the job's folder. In a batch, it takes {{column}}."),
    ] = None
    secret: Annotated[
        list[str] | None, Option(metavar="NAME", help="A secret, from this environment variable.")
    ] = None
    field: Annotated[
        list[str] | None, Option(metavar="NAME=JSON", help="Any other field of a job.")
    ] = None

    def as_fields(self) -> dict[str, Any]:
        secrets = {"secrets": secrets_from_environment(self.secret)} if self.secret else {}
        return dict(map(_parse_field, self.field or ())) | secrets


@with_option_groups
def submit(
    task: Annotated[str | None, typer.Argument(help="What to do, in plain language.")] = None,
    *,
    file: Annotated[
        Path | None, _batch_option("CSV, TSV, xlsx, JSON Lines, or one task a line.")
    ] = None,
    batch: BatchOptions,
    job: JobOptions,
    inputs: Inputs,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only print the tasks that would run.")
    ] = False,
    wait: Annotated[bool, Option("--wait", help="Show progress until the end.")] = False,
    include_acted: Annotated[
        bool, Option("--include-acted", help="Also take keys whose jobs failed and are in doubt.")
    ] = False,
    max_cost: Annotated[
        float | None, Option(help="Ends a job, or pauses a batch. In the unit of DESKQ_PRICES.")
    ] = None,
    save_to: Annotated[
        Path | None, Option(help="Wait, then save the collected files in this folder.")
    ] = None,
    idempotency_key: Annotated[str | None, Option(help="Makes running this again safe.")] = None,
    as_json: AsJson = False,
) -> None:
    """Queue a task, or a batch of them from a file."""
    _require_one_form(task, file, batch)
    fields = {name: value for name, value in vars(job).items() if value is not None}
    fields |= inputs.as_fields()
    by_row = [path for path in inputs.attach or () if file and columns_in([str(path)])]
    try:
        shared = attached([path for path in inputs.attach or () if path not in by_row])
    except ValueError as error:
        raise DeskqError(f"--attach: {error}.") from None
    tasks = _read_file(file, batch, by_row, fields) if file else None
    fields |= {"include_acted": include_acted}
    fields |= {"max_cost_per_job": fields.get("max_cost")} if tasks else {}
    fields |= {"max_cost": max_cost} if tasks or max_cost is not None else {}
    if dry_run:
        _check_secrets(task, tasks, fields)
        _add_files(fields, shared, by_row, tasks, lambda path: _SOME_FILE)
        _preview(task, tasks, batch, fields, as_json)
        return
    client, wait = connect(), wait or save_to is not None
    upload = cache(partial(client.upload, idempotency_key=idempotency_key))
    _add_files(fields, shared, by_row, tasks, upload)
    fields["idempotency_key"] = idempotency_key
    if tasks:
        with _in_terms_of(tasks):
            made = client.submit_batch(**_as_batch(tasks, batch), **fields)
        see_batch_through(client, made, wait, save_to, as_json)
    else:
        see_job_through(client, client.submit(task or "", **fields), wait, save_to, as_json)


def _require_one_form(task: str | None, file: Path | None, batch: BatchOptions) -> None:
    if file and task is not None:
        raise DeskqError("With --file, give each row's task as --template.")
    if not file and task is None:
        raise DeskqError("Give a task, or a --file for a batch.")
    for name, value in vars(batch).items():
        if not file and value != getattr(BatchOptions, name):
            raise DeskqError(f"--{name.replace('_', '-')} is for a batch, and so needs a --file.")


def _read_file(
    file: Path, batch: BatchOptions, by_row: list[Path], fields: dict[str, Any]
) -> TaskFile:
    optional, numbers = batch.optional or [], _parse_rows(batch.rows) if batch.rows else None

    def check(row: dict[str, Any]) -> None:
        attached(by_row, row)
        for target in _texts_in(fields.get("launch")):
            render_address(target, row, optional)

    # These take row values too, so their columns are needed like the template's.
    patterns = _texts_in(
        [*map(fields.get, ("expect", "launch", "files", "lookup", "lock")), *map(str, by_row)]
    )
    skip, key = batch.skip or (), fields.get("key")
    choices = Choices(optional, numbers, skip, batch.stored_values, key, check)
    tasks = read_tasks(file, batch.template, patterns, batch.encoding, batch.sheet, choices)
    for warning in tasks.warnings:
        warn(warning)
    return tasks


def _add_files(
    fields: dict[str, Any],
    shared: dict[str, Path],
    by_row: list[Path],
    tasks: TaskFile | None,
    upload: Callable[[Path], str],
) -> None:
    for name, path in shared.items():
        fields.setdefault("files", {})[name] = upload(path)
    if tasks and by_row:
        fields["row_files"] = [
            {name: upload(path) for name, path in attached(by_row, row).items()}
            for row in tasks.items
        ]


def _as_batch(tasks: TaskFile, batch: BatchOptions) -> dict[str, Any]:
    names = "max_concurrent", "pause_after_failures", "replay", "again"
    fields = {name: getattr(batch, name) for name in names} | {"row_numbers": tasks.numbers}
    if tasks.template is None:
        return fields | {"jobs": tasks.items}
    return fields | {
        "template": tasks.template,
        "rows": tasks.items,
        "optional": batch.optional or (),
    }


@contextmanager
def _in_terms_of(tasks: TaskFile) -> Iterator[None]:
    try:
        yield
    except ApiError as refusal:
        raise DeskqError(re.sub(r"^(row|job)(?= \d)", tasks.noun, str(refusal))) from None


def _preview(
    task: str | None,
    tasks: TaskFile | None,
    batch: BatchOptions,
    fields: dict[str, Any],
    as_json: bool,
) -> None:
    if tasks is None:
        print_tasks([task or ""], as_json)
        return
    with _in_terms_of(tasks):
        try:
            preview = Client(retry_seconds=0).preview_batch(**_as_batch(tasks, batch), **fields)
        except DeskqError as error:
            if isinstance(error, ApiError) and error.status != 401:
                raise
            warn(f"Only the file has been checked, and not which of its rows are held. {error}")
            print_tasks(tasks.tasks, as_json)
            return
    print_preview(tasks.tasks, preview, tasks.noun, as_json)


def _check_secrets(task: str | None, tasks: TaskFile | None, fields: dict[str, Any]) -> None:
    """As the API would. A job of a file may bring secrets of its own."""
    jobs: dict[str, dict[str, Any]] = {"": {"task": task, "template": tasks and tasks.template}}
    if tasks and tasks.template is None:
        jobs = {f"line {n}: ": job for n, job in zip(tasks.numbers, tasks.items, strict=True)}
    for place, own in jobs.items():
        job = fields | own
        texts = {
            name: str(job.get(name)) for name in ("task", "template", "instructions", "lookup")
        }
        try:
            require_secrets(job["secrets"] if isinstance(job.get("secrets"), dict) else (), **texts)
        except ValueError as error:
            raise DeskqError(f"{place}{error}") from None


def _texts_in(field: Any) -> list[str]:
    if isinstance(field, dict):
        field = [*field, *field.values()]
    if isinstance(field, list):
        return [text for each in field for text in _texts_in(each)]
    return [field] if isinstance(field, str) else []


def secrets_from_environment(names: list[str]) -> dict[str, str]:
    # Not from the command line, which other users and the shell's history can read.
    if not all(map(os.environ.get, names)):
        raise DeskqError("--secret takes the name of an environment variable that is set.")
    return {name: os.environ[name] for name in names}


def _parse_rows(ranges: str) -> set[int]:
    numbers: set[int] = set()
    for part in ranges.split(","):
        found = re.fullmatch(r"\s*(\d{1,7})\s*(?:-\s*(\d{1,7})\s*)?", part)
        if not (found and (span := range(int(found[1]), int(found[2] or found[1]) + 1))):
            raise DeskqError("--rows takes the sheet's own row numbers, such as 4-6 or 4,9,20-25.")
        numbers.update(span)
    return numbers


def _parse_field(assignment: str) -> tuple[str, Any]:
    name, _, value = assignment.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        problem = f"--field {name} needs JSON after the '=', such as 3 or '\"some text\"'."
        raise DeskqError(problem) from None
