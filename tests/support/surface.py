"""Prints as JSON what users' programs may depend on, of whichever deskq is on the path."""

import inspect
import json
from unittest.mock import Mock

import typer

import deskq
from deskq.cli import app as command_line
from deskq_api.app import create_app


def names():
    """Those that `deskq` exports, with the classes' members."""
    return {f"deskq.{name}": members_of(getattr(deskq, name)) for name in deskq.__all__}


def members_of(value):
    members = [*dir(value), *getattr(value, "model_fields", ())] if inspect.isclass(value) else []
    return [member for member in members if not member.startswith("_")]


def flags():
    for name, command in typer.main.get_command(command_line).commands.items():
        yield name
        for option in command.params:
            yield from (f"{name} {flag}" for flag in option.opts if flag.startswith("-"))


def routes(reference):
    for path, methods in reference["paths"].items():
        for method, route in methods.items():
            yield f"{method} {path}"
            yield from (f"{method} {path} {each['name']}" for each in route.get("parameters", ()))


def describe():
    reference = create_app(Mock()).openapi()
    return {
        "names": names(),
        "flags": list(flags()),
        "routes": list(routes(reference)),
    }


if __name__ == "__main__":
    print(json.dumps(describe()))
