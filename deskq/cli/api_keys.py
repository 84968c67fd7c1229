"""`deskq keys` and `deskq audit`."""

from itertools import islice
from typing import Annotated

import typer

from deskq.cli.connect import connect, remove_known
from deskq.cli.output import AsJson, Columns, local_time, print_json, print_list, warn
from deskq_schemas.api_key import ApiKey, AuditEntry, Role

app = typer.Typer()

_COLUMNS: Columns[ApiKey] = {
    "key": lambda key: key.name,
    "role": lambda key: key.role,
    "pools": lambda key: _limit(key.pools),
    "profiles": lambda key: _limit(key.profiles or ([] if key.is_limited else None)),
    "made": lambda key: local_time(key.created_at),
}


@app.callback(invoke_without_command=True)
def keys(context: typer.Context, as_json: AsJson = False) -> None:
    """List the API keys, apart from those in DESKQ_API_KEY."""
    if not context.invoked_subcommand:
        print_list(connect().api_keys(), as_json, _COLUMNS)


@app.command()
def add(
    name: str,
    role: Annotated[Role, typer.Option()],
    pool: Annotated[list[str] | None, typer.Option(help="Limits it to such pools.")] = None,
    profile: Annotated[list[str] | None, typer.Option(help="Its only profiles.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it."""
    made = connect().add_api_key(name, role, pools=pool, profiles=profile)
    if as_json:
        print_json(made)
    else:
        warn("This key is shown only once.")
        print(made.key)


@app.command()
def remove(name: str) -> None:
    """Withdraw a key, with its sessions and streams."""
    client = connect()
    remove_known("key", name, (key.name for key in client.api_keys()), client.remove_api_key)


def audit(limit: Annotated[int, typer.Option(min=1)] = 50, as_json: AsJson = False) -> None:
    """List who cancelled, retried, took over or changed what."""
    columns: Columns[AuditEntry] = {
        "time": lambda entry: local_time(entry.at),
        "key": lambda entry: entry.by,
        "action": lambda entry: entry.action,
        "subject": lambda entry: entry.subject,
    }
    print_list(islice(connect().audit(), limit), as_json, columns)


def _limit(names: list[str] | None) -> str:
    return "all" if names is None else ", ".join(names) or "none"
