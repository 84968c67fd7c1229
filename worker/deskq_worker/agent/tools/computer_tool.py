"""A provider's own tool for mouse and keyboard, which is offered in place of ours."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from deskq_schemas import computer
from deskq_schemas.actions import Action
from deskq_worker.agent.model import ToolSpec


@dataclass(frozen=True)
class ComputerTool:
    stands_in_for: Collection[str]
    parse: Callable[[str], Sequence[Action]]
    """From a call's arguments. Raises `ValidationError` or `Fault`."""
    in_pixels: bool

    def among(self, specs: Sequence[ToolSpec]) -> list[ToolSpec]:
        """Its own spec names the tools that it replaces, for an adapter that can narrow it."""
        replaced = [spec.name for spec in specs if spec.name in self.stands_in_for]
        functions = [spec for spec in specs if spec.name not in replaced]
        return [ToolSpec(computer.TOOL, "", {"replaces": replaced}), *functions]


def functions_among(specs: Sequence[ToolSpec]) -> list[ToolSpec]:
    """All but the computer tool, which each provider describes in its own way."""
    return [spec for spec in specs if spec.name != computer.TOOL]
