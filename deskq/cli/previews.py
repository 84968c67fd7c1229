"""What `deskq submit --dry-run` prints."""

import json
from collections.abc import Sequence

from deskq import DeskqError
from deskq.cli.output import plain, warn
from deskq_schemas.batch import BatchPreview, RowPreview


def print_tasks(tasks: Sequence[str], as_json: bool) -> None:
    if as_json:
        print(json.dumps(tasks, indent=2))
    else:
        for task in tasks:
            print(plain(task.replace("\n", "\n    ")).plain)


def print_preview(tasks: Sequence[str], preview: BatchPreview, noun: str, as_json: bool) -> None:
    """The tasks that would run, and beside them, what earlier jobs mean for the file."""
    left_out = {each.position for each in preview.rows if each.verdict in ("held", "repeat")}
    print_tasks([task for n, task in enumerate(tasks, 1) if n not in left_out], as_json)
    for each in preview.rows:
        warn(f"{noun.title()} {each.row} {_in_words(each)}.")
    if any(each.verdict == "repeat" for each in preview.rows):
        raise DeskqError("The file would be refused. Add --key to run only new rows, or --again.")
    warn(f"{preview.total:,} of {len(tasks):,} {noun}s would run.")


def _in_words(row: RowPreview) -> str:
    state = row.status + (f" and {row.effect.replace('_', ' ')}" if row.effect else "")
    change = ". It has changed since, and the change would not be entered" * row.changed
    return {
        "repeat": row.repetition,
        "correct": f"would correct the one that waits in {row.batch}",
        "move": f"would move here from {row.batch}, where it waits",
    }.get(row.verdict, f"is held by {row.job}, which is {state}{change}")
