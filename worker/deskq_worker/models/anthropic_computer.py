"""The Messages API with Anthropic's computer toolset."""

from collections.abc import Sequence

from deskq_schemas import computer
from deskq_worker.agent.model import Call, CallResult, Exchange, Image, ToolSpec
from deskq_worker.agent.tools.computer_tool import functions_among
from deskq_worker.models.anthropic_actions import TOOLSET
from deskq_worker.models.members import as_member, as_written
from deskq_worker.models.messages import Block, Messages, blocks_of
from deskq_worker.models.views import share_out

_TYPE = "computer_toolset_20260801"
_OF_THE_TOOLSET = {"toolset_name": "computer"}


class AnthropicComputer(Messages):
    def tools(self, specs: Sequence[ToolSpec]) -> list[Block]:
        toolsets = [_toolset(spec) for spec in specs if spec.name == computer.TOOL]
        return [*toolsets, *super().tools(functions_among(specs))]

    def call(self, block: Block) -> Call:
        """A plugin may have a member's name, so only the toolset's name tells them apart."""
        call = super().call(block)
        is_member = block.get("toolset_name") or call.tool == computer.TOOL
        return as_member(call) if is_member else call

    def use(self, call: Call) -> Block:
        if call.tool != computer.TOOL:
            return super().use(call)
        name, given = as_written(call)
        return {**super().use(call), **_OF_THE_TOOLSET, "name": name, "input": given}

    def answer(self, turn: Exchange) -> list[Block]:
        shares, rest = share_out(turn)
        return [*map(self._shown, turn.reply.calls, turn.results, shares), *blocks_of(rest)]

    def _shown(self, call: Call, result: CallResult, images: list[Image]) -> Block:
        block = self.result(call, result)
        if images:
            block["content"] = blocks_of([result.text, *images])
        return block | _OF_THE_TOOLSET if call.tool == computer.TOOL else block


def _toolset(spec: ToolSpec) -> Block:
    return {"type": _TYPE, "configs": {name: {"enabled": False} for name in TOOLSET.withheld(spec)}}
