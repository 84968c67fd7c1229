"""`@deskq.tool`: a typed function of the user's, as a tool for the model."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, get_type_hints, overload

from pydantic import ConfigDict, Field, create_model

from deskq_schemas.actions import Action
from deskq_schemas.errors import DeskqError

Function = TypeVar("Function", bound=Callable[..., Any])


class PluginCall(Action):
    model_config = ConfigDict(serialize_by_alias=True)

    function: ClassVar[Callable[..., Any]]
    timeout_seconds: ClassVar[float]

    @property
    def keywords(self) -> dict[str, Any]:
        return {str(field.alias): getattr(self, n) for n, field in type(self).model_fields.items()}


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(*, timeout_seconds: float) -> Callable[[Function], Function]: ...
def tool(function: Any = None, /, *, timeout_seconds: float = 30) -> Any:
    """Offer a function, sync or async, to the model on workers that load its module as a plugin.

    Its docstring is the tool's description, and its annotations are the tool's schema.
    """

    def mark(function: Any) -> Any:
        function.deskq_action = _action_for(function, timeout_seconds)
        return function

    return mark(function) if function else mark


def _action_for(function: Callable[..., Any], timeout_seconds: float) -> type[PluginCall]:
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for n, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        is_named = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if name not in hints or not is_named:
            raise DeskqError(f"{function.__name__}: {name} must be a named parameter with a type.")
        default = ... if parameter.default is parameter.empty else parameter.default
        # By alias, so that a parameter may be called `json`, `tool` or anything else.
        fields[f"argument_{n}"] = hints[name], Field(default, alias=name)
    action = create_model(
        function.__name__, __base__=PluginCall, __doc__=inspect.getdoc(function), **fields
    )
    action.tool, action.function = function.__name__, function
    action.timeout_seconds = timeout_seconds
    return action
