"""A computer tool that is a family of functions, its members.

The call of a member is a call of `computer.TOOL`, with the arguments `{member: its own}`.
"""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from deskq_schemas import computer
from deskq_schemas.actions import Action
from deskq_worker.agent.model import Call, Fault, ToolSpec
from deskq_worker.agent.tools.computer_tool import ComputerTool


class Arguments(BaseModel, extra="forbid"):
    """To pass over an unknown argument would be to do something other than what was asked."""

    @abstractmethod
    def action(self, member: str) -> Action: ...


@dataclass(frozen=True)
class Family:
    members: Mapping[str, tuple[type[Arguments], str | None]]
    """Each with the built-in tool that a job must have for it to be offered."""
    impossible: tuple[str, ...]
    """The members that deskq has no action for."""
    in_pixels: bool

    def __contains__(self, name: str) -> bool:
        return name in self.members or name in self.impossible

    @property
    def tool(self) -> ComputerTool:
        replaced = {tool for _, tool in self.members.values() if tool}
        return ComputerTool(replaced, self._parse, self.in_pixels)

    def withheld(self, spec: ToolSpec) -> list[str]:
        allowed = (None, *spec.parameters["replaces"])
        barred = [name for name, (_, tool) in self.members.items() if tool not in allowed]
        return [*self.impossible, *barred]

    def _parse(self, arguments: str) -> Sequence[Action]:
        ((name, given),) = json.loads(arguments).items()
        if name not in self.members:
            problem = f"The computer has no action {name!r}, only: {', '.join(self.members)}."
            raise Fault("invalid_tool_call", problem)
        return [self.members[name][0].model_validate(given).action(name)]


def as_member(call: Call) -> Call:
    arguments = json.dumps({call.tool: json.loads(call.arguments)}, ensure_ascii=False)
    return replace(call, tool=computer.TOOL, arguments=arguments)


def as_written(call: Call) -> tuple[str, Any]:
    """The name and the arguments by which the model knows a call."""
    given = json.loads(call.arguments or "{}")
    return next(iter(given.items())) if call.tool == computer.TOOL else (call.tool, given)
