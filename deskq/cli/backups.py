"""`deskq backup` and `deskq restore`, which go to Redis and the blob store themselves."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from deskq.cli.connect import connect
from deskq.cli.output import AsJson, local_time, print_fields, print_json, warn
from deskq_schemas.limits import MIB

if TYPE_CHECKING:
    from deskq_api.services import Services

Value = TypeVar("Value")
File = Annotated[Path, typer.Argument(metavar="FILE")]


def backup(file: File) -> None:
    """Copy all records and blobs into one file, while deskq runs."""
    from deskq_api.backups.backup import back_up

    jobs = _with_services(lambda use: back_up(use, file))
    print(f"Wrote {file}, with {jobs:,} jobs. It does not hold the secret key, so keep that too.")


def restore(file: File) -> None:
    """Put a backup into an empty installation, which then starts paused."""
    from deskq_api.backups import restore

    done = _with_services(lambda use: restore.restore(use, file))
    print(f"Restored {done.jobs:,} jobs, as they were at {done.made_at}.")
    print(f"{done.in_doubt:,} are in doubt, with all that was unfinished and may have run since.")
    print("Settle those, and then resume the workers and the schedules, which are paused.")
    names = ", ".join(done.api_keys) or "there are none"
    warn(f"Any key that was withdrawn since then is back. Check these: {names}.")


def storage(as_json: AsJson = False) -> None:
    """Show the health of Redis and the blob store, and when they were last backed up."""
    found = connect().storage()
    if as_json:
        print_json(found)
    else:
        most = f" of {found.redis_most_bytes / MIB:,.0f}" if found.redis_most_bytes else ""
        print_fields(
            jobs=f"{found.jobs:,}",
            redis=f"{found.redis_bytes / MIB:,.0f}{most} MiB",
            losses=found.redis_losses and f"Redis has gone back {found.redis_losses} times",
            backup=local_time(found.backed_up_at) or "none yet",
            problems="\n".join(found.problems),
        )
    raise typer.Exit(bool(found.problems))


def _with_services(work: Callable[["Services"], Awaitable[Value]]) -> Value:
    from deskq.up import own_settings
    from deskq_api.services import Services

    async def run(use: Services) -> Value:
        try:
            return await work(use)
        finally:
            await use.database.close()

    with own_settings() as settings:
        return asyncio.run(run(Services(settings)))
