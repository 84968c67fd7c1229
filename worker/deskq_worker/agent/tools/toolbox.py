"""The tools that a job offers, and the check that turns a call into an action."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from deskq_schemas import computer
from deskq_schemas.actions import GRID_WORDS, Action, Done
from deskq_schemas.base import explain
from deskq_schemas.plugin import PluginCall
from deskq_worker.agent.model import Call, Fault, ToolSpec
from deskq_worker.agent.tools.computer_tool import ComputerTool
from deskq_worker.agent.tools.habits import mended
from deskq_worker.agent.tools.output import DoneWithOutput, done_for
from deskq_worker.agent.tools.strict import strict_schema


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    action: type[Action]

    @classmethod
    def of(cls, action: type[Action]) -> "Tool":
        parameters = strict_schema(action)
        description = parameters.pop("description", "")
        return cls(ToolSpec(action.tool, description, parameters), action)


def as_chat_tool(spec: ToolSpec) -> dict[str, Any]:
    """The form that `tools.json` is kept in."""
    return {"type": "function", "function": dict(vars(spec))}


@dataclass(frozen=True)
class Toolbox:
    tools: Mapping[str, Tool]
    computer_tool: ComputerTool | None = None
    done_with_output: type[DoneWithOutput] | None = None

    @property
    def specs(self) -> list[ToolSpec]:
        specs = [tool.spec for tool in self.tools.values()]
        return self.computer_tool.among(specs) if self.computer_tool else specs

    @property
    def ends_in_words(self) -> bool:
        """Whether the model lacks `done`, or may have been trained never to call it."""
        return bool(self.computer_tool) or Done.tool not in self.tools

    def only(self, names: Collection[str]) -> "Toolbox":
        return replace(self, tools={name: self.tools[name] for name in self.tools if name in names})

    def in_pixels(self) -> "Toolbox":
        def reworded(spec: ToolSpec) -> ToolSpec:
            return ToolSpec(**json.loads(json.dumps(vars(spec)).replace(GRID_WORDS, "pixel grid")))

        tools = {name: replace(tool, spec=reworded(tool.spec)) for name, tool in self.tools.items()}
        return replace(self, tools=tools)

    def requiring_output(self, schema: dict[str, Any]) -> "Toolbox":
        done = done_for(schema)
        tools = {
            name: Tool.of(done) if name == done.tool else self.tools[name] for name in self.tools
        }
        return replace(self, tools=tools, done_with_output=done)

    def parse_answer(self, text: str) -> Done:
        """Words that say that the task is finished, as `done`."""
        try:
            if self.done_with_output:
                return self.done_with_output(summary=text, output=text)
            return Done(summary=text)
        except ValidationError as error:
            raise Fault("invalid_tool_call", f"In the answer, {explain(error.errors())}.") from None

    def allows(self, action: Action) -> bool:
        """A request cannot narrow every computer tool, so their actions are checked here."""
        return action.tool in self.tools or isinstance(action, computer.Screenshot | Done)

    def mend(self, call: Call) -> Call:
        tool = self.tools.get(call.tool)
        if tool is None and call.tool != computer.TOOL:
            return call
        is_built_in = tool is None or not issubclass(tool.action, PluginCall)
        schema = tool.spec.parameters if tool else {}
        return replace(call, arguments=mended(call.arguments, schema, is_built_in=is_built_in))

    def parse(self, call: Call) -> list[Action]:
        """The call's actions, if there is no doubt about what the model meant."""
        offered = [spec.name for spec in self.specs]
        if call.tool not in offered:
            problem = f"There is no tool {call.tool!r}, only: {', '.join(offered)}."
            raise Fault("invalid_tool_call", problem)
        try:
            if self.computer_tool and call.tool == computer.TOOL:
                return [*self.computer_tool.parse(call.arguments)]
            return [self.tools[call.tool].action.model_validate_json(call.arguments or "{}")]
        except ValidationError as error:
            problem = f"The arguments of {call.tool} are wrong: {explain(error.errors())}."
            raise Fault("invalid_tool_call", problem) from None
