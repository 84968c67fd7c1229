"""`deskq profiles`."""

from typing import Annotated

import typer

from deskq import Profile
from deskq.cli.connect import connect, remove_known
from deskq.cli.following import follow
from deskq.cli.output import AsJson, Columns, local_time, print_job, print_list, warn

app = typer.Typer()

_COLUMNS: Columns[Profile] = {
    "profile": lambda profile: profile.name,
    "bytes": lambda profile: f"{profile.size:,}",
    "saved": lambda profile: local_time(profile.saved_at),
    "by": lambda profile: profile.saved_by,
}


@app.callback(invoke_without_command=True)
def profiles(context: typer.Context, as_json: AsJson = False) -> None:
    """List the kept sign-ins."""
    if not context.invoked_subcommand:
        print_list(connect().profiles(), as_json, _COLUMNS)


@app.command()
def sign_in(
    name: str, url: str, pool: Annotated[str, typer.Option(help="Of workers.")] = "default"
) -> None:
    """Open a site on a desktop, for you to sign in. No model is asked."""
    client = connect()
    task = f"Sign in at {url}, for the profile {name}."
    job = client.submit(task, profile=name, launch=[url], pool=pool, by_person=True, priority=9)
    print("Open this, press Take over, sign in, and press Hand back:")
    print(client.dashboard_link(job), flush=True)
    job = follow(client, job, may_ask=False)
    if job.status != "completed" or job.warnings:
        print_job(job, as_json=False)
        raise typer.Exit(1)
    if (name, job.id) not in ((each.name, each.saved_by) for each in client.profiles()):
        warn(f"Another job has saved {name} meanwhile. Pause its jobs, and sign in again.")
        raise typer.Exit(1)
    print(f"Saved {name}.")


@app.command()
def remove(name: str) -> None:
    """Forget a sign-in."""
    client = connect()
    remove_known("profile", name, (each.name for each in client.profiles()), client.remove_profile)
