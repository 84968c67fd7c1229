"""The `deskq` command. The API and the worker are imported only by the commands that run them."""

import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from pydantic_settings import SettingsError

from deskq.cli import (
    accounts,
    api_keys,
    backups,
    batches,
    fleet,
    jobs,
    profiles,
    recipes,
    schedules,
    services,
    submit,
    webhooks,
)
from deskq.cli.output import complain
from deskq_schemas.base import explain
from deskq_schemas.errors import DeskqError
from deskq_schemas.version import VERSION

app = typer.Typer(
    help="A durable job queue for computer-use agents on real desktops.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, list[Callable[..., None]]] = {
    "Run": [
        services.up,
        services.api,
        services.worker,
        services.doctor,
        services.tools,
        services.mcp,
        backups.storage,
        backups.backup,
        backups.restore,
    ],
    "Jobs": [
        submit.submit,
        jobs.status,
        jobs.watch,
        jobs.jobs,
        jobs.cancel,
        jobs.retry,
        jobs.delete,
        jobs.takeover,
        jobs.handback,
    ],
    "Batches": [
        submit.teach,
        batches.batches,
        batches.results,
        accounts.resolve,
        accounts.reconcile,
        accounts.export,
    ],
    "Fleet": [fleet.dashboard, fleet.workers, fleet.pause, fleet.resume, api_keys.audit],
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(recipes.app, name="recipes", rich_help_panel="Batches")
app.add_typer(profiles.app, name="profiles", rich_help_panel="Fleet")
app.add_typer(api_keys.app, name="keys", rich_help_panel="Fleet")
app.add_typer(webhooks.app, name="webhooks", rich_help_panel="Fleet")
app.add_typer(schedules.app, name="schedules", rich_help_panel="Fleet")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"deskq {VERSION}")
        raise typer.Exit


@app.callback()
def _common(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print it and exit.")
    ] = False,
) -> None:
    pass


def _with_bare_flags(command: Any) -> Any:
    """A flag takes no value, but its help would show <bool> beside it."""
    for parameter in command.get_params(typer.Context(command)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _with_bare_flags(inner)
    return command


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack some of a task's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _with_bare_flags(typer.main.get_command(app))(prog_name="deskq")
    except DeskqError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except SettingsError as error:
        field = str(error).split('"')[1]
        complain(f"DESKQ_{field.upper()} is not valid JSON: {error.__cause__}")
    except ValidationError as error:
        if not error.title.endswith("Settings"):
            raise
        complain(explain({**each, "loc": [_variable(each["loc"])]} for each in error.errors()))
    sys.exit(1)


def _variable(location: tuple[int | str, ...]) -> str:
    name = str(location[0])
    return name if name.isupper() else f"DESKQ_{name.upper()}"
