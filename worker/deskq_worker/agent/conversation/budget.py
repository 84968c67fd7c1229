"""The backoff ladder: what to give up, and in which order, when a request is too large."""

import json
from dataclasses import replace

from deskq_schemas import limits
from deskq_worker.agent.conversation.transcript import Excerpt
from deskq_worker.agent.model import Limits, Prompt

_BYTES_PER_TOKEN = 3  # on the safe side for English and for JSON
_PIXELS_PER_TOKEN = 750  # 1280 by 720 is then the 1,200 tokens that servers reserve
_TOKENS_PER_MESSAGE = 8
_SHORTEST_ACCOUNT = 600
_NARROWEST_SCREENSHOT = 512


def estimate_tokens(prompt: Prompt) -> int:
    texts = [prompt.system, *(part for part in prompt.opening if isinstance(part, str))]
    texts += [tool.description + json.dumps(tool.parameters) for tool in prompt.tools]
    for turn in prompt.turns:
        texts += [turn.reply.text, *(result.text for result in turn.results)]
        texts += [call.tool + call.arguments for call in turn.reply.calls]
        texts += [part for part in turn.view if isinstance(part, str)]
    words = sum(len(text.encode()) // _BYTES_PER_TOKEN + _TOKENS_PER_MESSAGE for text in texts)
    return words + sum(image.width * image.height // _PIXELS_PER_TOKEN for image in prompt.images)


class Budget:
    """It only ever goes down the ladder, so a job pays for each overflow once, and the start of
    its requests stays the same from step to step for the provider's cache."""

    def __init__(self, model_limits: Limits, excerpt: Excerpt) -> None:
        self.excerpt = excerpt
        self._most_images = model_limits.images
        window = model_limits.context_window
        self._stated_tokens = window - min(model_limits.answer_reserve, window // 2)
        self._learnt_tokens = self._stated_tokens

    def trim(self, prompt: Prompt, turns: int) -> bool:
        """Before a request: go one rung down if it would not fit. False if it can be sent."""
        sizes = [len(image.url) * 3 // 4 for image in prompt.images]
        if max(sizes) > limits.IMAGE_BYTES or sum(sizes) > limits.IMAGE_BYTES_PER_REQUEST:
            return self._fewer_screenshots() or self._smaller_screenshot(prompt)
        if len(sizes) > self._most_images and self._fewer_screenshots():
            return True
        tokens = estimate_tokens(prompt)
        if tokens > self._stated_tokens:
            return self._descend(prompt, turns)
        # A limit that we only guess at is no reason to blur the screen.
        return tokens > self._learnt_tokens and (self._fewer_screenshots() or self._fold(turns))

    def back_off(self, refused: Prompt, turns: int) -> bool:
        """After the server refused a request as too large. False if nothing is left to give."""
        self._learnt_tokens = min(self._learnt_tokens, estimate_tokens(refused) * 9 // 10)
        # Early in a job there are fewer to give up than we were willing to keep.
        self._take(screenshots=min(self.excerpt.screenshots, len(refused.turns) + 1))
        return self._descend(refused, turns)

    def _descend(self, prompt: Prompt, turns: int) -> bool:
        return self._fewer_screenshots() or self._fold(turns) or self._smaller_screenshot(prompt)

    def _fewer_screenshots(self) -> bool:
        return self._take(screenshots=max(1, self.excerpt.screenshots - 1))

    def _fold(self, turns: int) -> bool:
        """Half of the turns at a time, then a shorter account, and the latest turn last of all."""
        folded = self.excerpt.folded
        return (
            self._take(folded=folded + (turns - folded) // 2)
            or (folded > 0 and self._take(account_characters=_SHORTEST_ACCOUNT))
            or self._take(folded=turns)
        )

    def _smaller_screenshot(self, prompt: Prompt) -> bool:
        width = min(self.excerpt.width, prompt.images[-1].width)
        return width > _NARROWEST_SCREENSHOT and self._take(
            width=max(_NARROWEST_SCREENSHOT, width * 3 // 4)
        )

    def _take(self, **changes: int) -> bool:
        earlier, self.excerpt = self.excerpt, replace(self.excerpt, **changes)
        return self.excerpt != earlier
