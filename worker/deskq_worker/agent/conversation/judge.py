"""Has the model judge a screen, in a request of its own so that it has not heard its own story."""

import re
from dataclasses import replace

from deskq_worker.agent.conversation import prompts
from deskq_worker.agent.conversation.asking import Asker
from deskq_worker.agent.conversation.recovery import ModelFailure
from deskq_worker.agent.conversation.transcript import as_image
from deskq_worker.agent.model import Fault, Prompt
from deskq_worker.agent.text import shorten
from deskq_worker.desktop.protocol import Screenshot

_VERDICT = re.compile(r"\W*(yes|no)\b\W*(.*)", re.IGNORECASE | re.DOTALL)


async def judge(asker: Asker, model: str, statement: str, screen: Screenshot) -> tuple[bool, str]:
    prompt = Prompt(model, prompts.JUDGE, (statement, as_image(screen)))

    async def request(fault: Fault | None) -> re.Match[str]:
        if fault and fault.kind == "context_length_exceeded":
            raise ModelFailure(fault)  # there is no history to give up
        reminder = (prompts.JUDGE,) if fault and fault.kind == "invalid_tool_call" else ()
        reply = await asker.ask(replace(prompt, opening=prompt.opening + reminder))
        if verdict := _VERDICT.match(asker.secrets.hide(reply.text)):
            return verdict
        raise Fault("invalid_tool_call", "The judge of a screen said neither yes nor no.")

    verdict = await asker.with_recovery(request)
    return verdict[1].lower() == "yes", shorten(verdict[2], 300)
