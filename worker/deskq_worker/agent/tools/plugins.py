"""Builds a worker's toolbox from --plugin and --tools. Every mistake is refused at the start."""

import importlib
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError, create_model, model_validator

from deskq_schemas import computer
from deskq_schemas.actions import BUILT_IN, AskUser, OpenApp
from deskq_schemas.base import explain
from deskq_schemas.errors import DeskqError
from deskq_worker.agent.model import ToolSpec
from deskq_worker.agent.tools.strict import is_strict
from deskq_worker.agent.tools.toolbox import Tool, Toolbox


class _Described(BaseModel):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    strict: bool = False

    @model_validator(mode="before")
    @classmethod
    def _nested_or_flat(cls, entry: Any) -> Any:
        return entry.get("function", entry) if isinstance(entry, dict) else entry


def load_toolbox(
    plugins: Sequence[str] = (), tools_file: Path | None = None, apps: Collection[str] = ()
) -> Toolbox:
    built_in = {action.tool: Tool.of(action) for action in BUILT_IN}
    own: dict[str, Tool] = {}
    for tool in (tool for plugin in plugins for tool in _tools_of(plugin)):
        name = tool.spec.name
        if name in built_in or name in own or name in (computer.TOOL, AskUser.tool):
            raise DeskqError(f"There are two tools named {name}.")
        own[name] = tool
    # A plugin may have had the name first.
    every = {**built_in, **({OpenApp.tool: _tool_to_open(apps)} if apps else {}), **own}
    if tools_file is None:
        return Toolbox(every)
    listed = {tool.spec.name: tool for tool in _tools_in(tools_file, every)}
    return Toolbox(own | listed)


def _tool_to_open(apps: Collection[str]) -> Tool:
    """It takes the names of a worker's apps, and nothing else."""
    names: Any = Literal[tuple(sorted(apps))]
    return Tool.of(create_model("OpenApp", __base__=OpenApp, __doc__=OpenApp.__doc__, name=names))


def _tools_of(plugin: str) -> Iterator[Tool]:
    path = Path(plugin)
    folder, name = (path.parent, path.stem) if path.suffix == ".py" else (Path(), plugin)
    sys.path.append(str(folder.absolute()))  # last, so that nothing there can shadow a library
    try:
        module = importlib.import_module(name)
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        raise DeskqError(f"The plugin {plugin} cannot be loaded. {problem}") from None
    marked = [each.deskq_action for each in vars(module).values() if hasattr(each, "deskq_action")]
    if not marked:
        raise DeskqError(f"{module.__file__} has no function that is marked with @deskq.tool.")
    for tool in map(Tool.of, dict.fromkeys(marked)):
        if not re.fullmatch(r"\w{1,64}", tool.spec.name, re.ASCII):
            raise DeskqError(f"{tool.spec.name} is not a name that providers accept for a tool.")
        yield replace(tool, spec=replace(tool.spec, strict=is_strict(tool.spec.parameters)))


def _tools_in(file: Path, handlers: dict[str, Tool]) -> Iterator[Tool]:
    try:
        entries = TypeAdapter(list[_Described]).validate_json(file.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise DeskqError(f"{file} is not UTF-8. Save it in that encoding.") from None
    except ValidationError as error:
        raise DeskqError(f"{file} is no list of tools: {explain(error.errors())}") from None
    for entry in entries:
        if entry.name not in handlers:
            raise DeskqError(f"{file}: the tool {entry.name} has no handler. Add a --plugin.")
        action = handlers[entry.name].action
        takes, offered = action.model_json_schema(), set(entry.parameters.get("properties", ()))
        if not set(takes.get("required", ())) <= offered <= set(takes["properties"]):
            parameters = ", ".join(takes["properties"]) or "nothing"
            raise DeskqError(f"{file}: the handler of {entry.name} takes {parameters}.")
        yield Tool(ToolSpec(**dict(entry)), action)
