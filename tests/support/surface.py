"""Prints as JSON what users' programs may depend on, of whichever deskq is on the path."""

import ast
import importlib
import inspect
import json
import pkgutil
from unittest.mock import Mock

import typer

import deskq
import deskq_schemas
from deskq.cli import app as command_line
from deskq_api.app import create_app


def names():
    """Those that a module defines and those that `deskq` exports, with the classes' members."""
    offered = {f"deskq.{name}": getattr(deskq, name) for name in deskq.__all__}
    for found in pkgutil.walk_packages(deskq_schemas.__path__, "deskq_schemas."):
        module = importlib.import_module(found.name)
        offered |= {f"{found.name}.{name}": getattr(module, name) for name in _own_names(module)}
    return {name: members_of(value) for name, value in offered.items()}


def members_of(value):
    members = [*dir(value), *getattr(value, "model_fields", ())] if inspect.isclass(value) else []
    return [member for member in members if not member.startswith("_")]


def _own_names(module):
    borrowed = {
        (alias.asname or alias.name).partition(".")[0]
        for node in ast.parse(inspect.getsource(module)).body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    return [name for name in vars(module) if name not in borrowed and not name.startswith("_")]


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


def value_sets(reference):
    for model, schema in reference["components"]["schemas"].items():
        for field, kind in schema.get("properties", {}).items():
            if values := sorted(_values_in(kind)):
                yield f"{model}.{field}", values


def _values_in(part):
    if isinstance(part, dict):
        yield from part.get("enum", ())
        yield from [part["const"]] if "const" in part else ()
        part = list(part.values())
    for inner in part if isinstance(part, list) else ():
        yield from _values_in(inner)


def describe():
    reference = create_app(Mock()).openapi()
    return {
        "names": names(),
        "flags": list(flags()),
        "routes": list(routes(reference)),
        "value_sets": dict(value_sets(reference)),
    }


if __name__ == "__main__":
    print(json.dumps(describe()))
