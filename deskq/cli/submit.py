"""`deskq submit` and `deskq teach`."""

from functools import cache, partial
from typing import Annotated, Any

import typer

from deskq import Client, DeskqError
from deskq.cli.connect import connect
from deskq.cli.option_groups import with_option_groups
from deskq.cli.options import BatchOptions, FileOptions, Inputs, JobOptions, Submission
from deskq.cli.outcomes import see_batch_through, see_job_through
from deskq.cli.output import AsJson, warn
from deskq.cli.previews import print_preview, print_tasks
from deskq.cli.teaching import invite_teacher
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
    how: Submission,
    as_json: AsJson = False,
) -> None:
    """Queue a task, or a batch of them from a file or from another batch."""
    _hand_in(Work(task, file, batch, job, inputs), how, as_json)


@with_option_groups
def teach(
    *,
    file: FileOptions,
    batch: BatchOptions,
    job: JobOptions,
    inputs: Inputs,
    how: Submission,
    as_json: AsJson = False,
) -> None:
    """Do a batch's first rows yourself, in your browser, and have deskq do the rest."""
    if not (file.file or batch.from_batch):
        raise DeskqError("Give the --file whose rows you will teach, and a --template.")
    _hand_in(Work(None, file, batch, job, inputs), how, as_json, taught=True)


def _hand_in(work: Work, how: Submission, as_json: bool, **more: Any) -> None:
    more["include_acted"] = how.include_acted
    if how.dry_run:
        work.check_secrets()
        _preview(work, work.fields(lambda _: _SOME_FILE, how.max_cost) | more, as_json)
        return
    client, wait, once = connect(), how.wait or how.save_to is not None, how.idempotency_key
    fields = work.fields(cache(partial(client.upload, idempotency_key=once)), how.max_cost)
    fields |= more | {"idempotency_key": once}
    if work.task is not None:
        see_job_through(client, client.submit(work.task, **fields), wait, how.save_to, as_json)
        return
    with work.in_its_terms():
        made = client.submit_batch(**fields)
    if made.taught:
        invite_teacher(client, made, as_json)
    see_batch_through(client, made, wait, how.save_to, as_json)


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
