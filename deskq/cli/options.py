"""The options with which work is described, for the commands that submit it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from deskq import DeskqError
from deskq_schemas.replay import ReplayMode
from deskq_sheets.doubts import Doubt


def _batch_option(text: str, *names: str) -> Any:
    return Option(*names, help=text, rich_help_panel="A batch")


def _file_option(text: str, *names: str) -> Any:
    return Option(*names, help=text, rich_help_panel="A batch's file")


@dataclass
class FileOptions:
    file: Annotated[
        Path | None, _file_option("CSV, TSV, a workbook, JSON, or one task a line.")
    ] = None
    sheet: Annotated[str | None, _file_option("Of a workbook.")] = None
    rows: Annotated[str | None, _file_option("Only these, as the sheet numbers them: 4-6,9")] = None
    group_by: Annotated[
        list[str] | None, _file_option("A column. Rows that share it are one record's {{#lines}}.")
    ] = None
    skip: Annotated[list[Doubt] | None, _file_option("Doubtful rows to leave out.")] = None
    keep: Annotated[list[Doubt] | None, _file_option("Doubtful rows to take.")] = None
    stored_values: Annotated[
        bool,
        _file_option("Type numbers unrounded, not as their cells show them.", "--stored-values"),
    ] = False


@dataclass
class BatchOptions:
    """Each is a batch's field of that name."""

    template: Annotated[str | None, _batch_option("The task of each row: Enter {{name}}")] = None
    from_batch: Annotated[
        str | None, _batch_option("In place of a file: this batch's rows, each once it is done.")
    ] = None
    each: Annotated[
        str | None, _batch_option("With --from-batch: an output's list. Each item is a row.")
    ] = None
    optional: Annotated[list[str] | None, _batch_option("A column that may be empty.")] = None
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
    encoding: Annotated[
        str | None, Option(help="Of the --file and of attached text files, such as cp1252.")
    ] = None
    secret: Annotated[
        list[str] | None, Option(metavar="NAME", help="A secret, from this environment variable.")
    ] = None
    field: Annotated[
        list[str] | None, Option(metavar="NAME=JSON", help="Any other field of a job.")
    ] = None

    def as_fields(self, has_file: bool) -> dict[str, Any]:
        is_of_jobs = self.encoding and (self.attach or not has_file)
        encoding = {"encoding": self.encoding} if is_of_jobs else {}
        secrets = {"secrets": secrets_from_environment(self.secret)} if self.secret else {}
        return encoding | dict(map(_parse_field, self.field or ())) | secrets


@dataclass
class Submission:
    dry_run: Annotated[bool, Option("--dry-run", help="Only print the tasks that would run.")] = (
        False
    )
    wait: Annotated[bool, Option("--wait", help="Show progress until the end.")] = False
    include_acted: Annotated[
        bool, Option("--include-acted", help="Also take keys whose jobs failed and are in doubt.")
    ] = False
    max_cost: Annotated[
        float | None, Option(help="Ends a job, or pauses a batch. In the unit of DESKQ_PRICES.")
    ] = None
    save_to: Annotated[
        Path | None, Option(help="Wait, then save the collected files in this folder.")
    ] = None
    idempotency_key: Annotated[str | None, Option(help="Makes running this again safe.")] = None


def secrets_from_environment(names: list[str]) -> dict[str, str]:
    # Not from the command line, which other users and the shell's history can read.
    if not all(map(os.environ.get, names)):
        raise DeskqError("--secret takes the name of an environment variable that is set.")
    return {name: os.environ[name] for name in names}


def _parse_field(assignment: str) -> tuple[str, Any]:
    name, _, value = assignment.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        problem = f"--field {name} needs JSON after the '=', such as 3 or '\"some text\"'."
        raise DeskqError(problem) from None
