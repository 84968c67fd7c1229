"""The tools that a job offers, and the check that turns a call into an action."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from deskq_schemas.actions import BUILT_IN, Action
from deskq_schemas.base import explain
from deskq_worker.agent.model import Call, Fault, ToolSpec


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    action: type[Action]

    @classmethod
    def of(cls, action: type[Action]) -> "Tool":
        parameters = strict_schema(action)
        description = parameters.pop("description", "")
        return cls(ToolSpec(action.tool, description, parameters), action)


def strict_schema(model: type[BaseModel]) -> dict[str, Any]:
    """As strict mode wants it: closed objects, everything required, and no titles to pay for."""

    def tighten(schema: dict[str, Any]) -> dict[str, Any]:
        schema.pop("title", None)
        schema.pop("default", None)
        if "properties" in schema:
            schema |= {"required": list(schema["properties"]), "additionalProperties": False}
        named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
        for inner in [*named, *schema.get("anyOf", []), schema.get("items")]:
            if isinstance(inner, dict):
                tighten(inner)
        return schema

    return tighten(model.model_json_schema())


def as_chat_tool(spec: ToolSpec) -> dict[str, Any]:
    """The form that `tools.json` is kept in."""
    return {"type": "function", "function": dict(vars(spec))}


class Toolbox:
    def __init__(self, tools: Iterable[Tool] | None = None) -> None:
        offered = map(Tool.of, BUILT_IN) if tools is None else tools
        self.tools = {tool.spec.name: tool for tool in offered}

    @property
    def specs(self) -> list[ToolSpec]:
        return [tool.spec for tool in self.tools.values()]

    def parse(self, call: Call) -> Action:
        """The action, if there is no doubt about what the model meant."""
        if call.tool not in self.tools:
            known = ", ".join(self.tools)
            raise Fault("invalid_tool_call", f"There is no tool {call.tool!r}, only: {known}.")
        try:
            return self.tools[call.tool].action.model_validate_json(call.arguments or "{}")
        except ValidationError as error:
            problem = f"The arguments of {call.tool} are wrong: {explain(error.errors())}."
            raise Fault("invalid_tool_call", problem) from None


def tools_json(toolbox: Toolbox) -> str:
    return json.dumps([as_chat_tool(spec) for spec in toolbox.specs], indent=2)
