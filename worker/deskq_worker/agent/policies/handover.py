"""Tells the model what has been replayed for it."""

import json
from dataclasses import dataclass, field

from deskq_schemas.actions import Action
from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.policies.model_policy import ModelPolicy
from deskq_worker.agent.turn import Result


@dataclass
class Handover:
    model: ModelPolicy
    _untold: list[str] = field(default_factory=list)

    def note(self, action: Action, result: Result, target: str = "") -> None:
        self.model.asker.has_acted |= result.acted
        given = action.model_dump(exclude_none=True) | ({"target": target} if target else {})
        self._untold.append(
            f"{action.tool} {json.dumps(given, ensure_ascii=False)} -> {result.words}"
        )

    def tell(self, *warnings: str) -> None:
        if self._untold:
            lines = [prompts.REPLAYED, *self._untold, *warnings, prompts.TAKE_OVER]
            self.model.transcript.tell("\n".join(lines))
            self._untold = []
