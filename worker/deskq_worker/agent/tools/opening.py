"""The tool that opens one of a worker's apps. It takes their names, and nothing else."""

from collections.abc import Collection
from typing import Any, Literal

from pydantic import create_model

from deskq_schemas.actions import OpenApp
from deskq_worker.agent.tools.toolbox import Tool


def tool_to_open(apps: Collection[str]) -> Tool:
    names: Any = Literal[tuple(sorted(apps))]
    return Tool.of(create_model("OpenApp", __base__=OpenApp, __doc__=OpenApp.__doc__, name=names))
