"""`deskq submit`."""

from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from deskq import Client, DeskqError
from deskq.cli.connect import connect
from deskq.cli.option_groups import with_option_groups
from deskq.cli.options import BatchOptions, FileOptions, Inputs, JobOptions
from deskq.cli.outcomes import see_batch_through, see_job_through
from deskq.cli.output import AsJson, warn
from deskq.cli.previews import print_preview, print_tasks
from deskq.cli.work import Work
from deskq.client.batch_body import TooLarge, batch_body

_SOME_FILE = "file_" + "0" * 20  # a dry run uploads nothing


@with_option_groups
def submit(
    task: Annotated[str | None, typer.Argument(help="What to do, in plain language.")] = None,
    *,
    file: FileOptions,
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
    """Queue a task, or a batch of them from a file or from another batch."""
    work = Work(task, file, batch, job, inputs)
    if dry_run:
        work.check_secrets()
        _preview(
            work,
            work.fields(lambda _: _SOME_FILE, max_cost) | {"include_acted": include_acted},
            as_json,
        )
        return
    client, wait = connect(), wait or save_to is not None
    fields = work.fields(cache(partial(client.upload, idempotency_key=idempotency_key)), max_cost)
    fields |= {"include_acted": include_acted, "idempotency_key": idempotency_key}
    if task is not None:
        see_job_through(client, client.submit(task, **fields), wait, save_to, as_json)
        return
    with work.in_its_terms():
        made = client.submit_batch(**fields)
    see_batch_through(client, made, wait, save_to, as_json)


def _preview(work: Work, fields: dict[str, Any], as_json: bool) -> None:
    if work.task is not None:
        print_tasks([work.task], as_json)
        return
    with work.in_its_terms():
        try:
            preview = Client(retry_seconds=0).preview_batch(**fields)
        except DeskqError as error:
            is_refusal = isinstance(error, TooLarge) or getattr(error, "status", 401) != 401
            if is_refusal or not work.file:
                raise
            own: Any = {name: fields[name] for name in fields if name != "jobs"}
            batch_body(fields.get("jobs"), own)  # which says if it is too large
            warn(f"Only the file has been checked, and not which of its rows are held. {error}")
            print_tasks(list(work.file.tasks), as_json)
            return
    print_preview(
        list(work.file.tasks) if work.file else preview.tasks, preview, work.noun, as_json
    )
