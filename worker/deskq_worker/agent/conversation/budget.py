"""The backoff ladder: what to give up, and in which order, when a request is too large."""

import json
import math
from dataclasses import dataclass, replace

from deskq_schemas import limits
from deskq_worker.agent.conversation.transcript import Excerpt, Transcript
from deskq_worker.agent.model import Limits, Prompt

_BYTES_PER_TOKEN = 3  # on the safe side for English and for JSON
_PIXELS_PER_TOKEN = 750  # 1280 by 720 is then the 1,200 tokens that servers reserve
_TOKENS_PER_MESSAGE = 8
_SHORTEST_ACCOUNT = 600
_NARROWEST_SCREENSHOT = 512
_WINDOW_PER_SCREENSHOT = 8_192  # which gives three in the usual small window of 24,576 tokens
_MOST_SCREENSHOTS = 12  # beyond this, reading them from the cache costs more than a cut does


def estimate_tokens(prompt: Prompt) -> int:
    texts = [prompt.system, *(part for part in prompt.parts if isinstance(part, str))]
    texts += [tool.description + json.dumps(tool.parameters) for tool in prompt.tools]
    for turn in prompt.turns:
        texts += [turn.reply.text, *(result.text for result in turn.results)]
        texts += [call.tool + call.arguments for call in turn.reply.calls]
    words = sum(len(text.encode()) // _BYTES_PER_TOKEN + _TOKENS_PER_MESSAGE for text in texts)
    return words + sum(image.width * image.height // _PIXELS_PER_TOKEN for image in prompt.images)


@dataclass(frozen=True)
class Pictures:
    """What a worker's settings ask of screenshots."""

    width: int
    most_pixels: int | None = None
    most_kept: int | None = None


class Budget:
    """It only ever goes down the ladder, so a job pays for each overflow once, and the start of
    its requests stays the same from step to step for the provider's cache."""

    def __init__(self, model_limits: Limits, pictures: Pictures, transcript: Transcript) -> None:
        window = model_limits.context_window
        affordable = min(max(window // _WINDOW_PER_SCREENSHOT, 2), _MOST_SCREENSHOTS)
        self.excerpt = Excerpt(pictures.most_kept or affordable, pictures.width)
        self._transcript = transcript
        self._most_images = model_limits.images
        self._most_pixels = pictures.most_pixels
        self._stated_tokens = window - min(model_limits.answer_reserve, window // 2)
        self._learnt_tokens = self._stated_tokens

    def trim(self, prompt: Prompt) -> bool:
        """Before a request: go one rung down if it would not fit. False if it can be sent."""
        screen = prompt.images[-1]
        # The provider would shrink it, and the model's positions would refer to the shrunken one.
        if self._most_pixels and screen.width * screen.height > self._most_pixels:
            fitting = math.isqrt(self._most_pixels * screen.width // screen.height)
            return self._take(width=min(fitting, screen.width - 1))
        sizes = [len(image.url) * 3 // 4 for image in prompt.images]
        if max(sizes) > limits.IMAGE_BYTES or sum(sizes) > limits.IMAGE_BYTES_PER_REQUEST:
            return self._fewer_screenshots() or self._smaller_screenshot(prompt)
        if len(sizes) > self._most_images and self._fewer_screenshots():
            return True
        tokens = estimate_tokens(prompt)
        if tokens > self._stated_tokens:
            return self._descend(prompt)
        # A limit that we only guess at is no reason to blur the screen.
        return tokens > self._learnt_tokens and (self._fewer_screenshots() or self._fold())

    def back_off(self, refused: Prompt) -> bool:
        """After the server refused a request as too large. False if nothing is left to give."""
        self._learnt_tokens = min(self._learnt_tokens, estimate_tokens(refused) * 9 // 10)
        return self._descend(refused)

    def _descend(self, prompt: Prompt) -> bool:
        return self._fewer_screenshots() or self._fold() or self._smaller_screenshot(prompt)

    def _fewer_screenshots(self) -> bool:
        carried = min(self.excerpt.screenshots, self._transcript.picture_count)
        self._take(screenshots=max(1, carried - 1))
        return carried > 1

    def _fold(self) -> bool:
        """Half of the turns at a time, then a shorter account, and the latest turn last of all."""
        folded, turns = self.excerpt.folded, len(self._transcript.entries)
        return (
            self._take(folded=folded + (turns - folded) // 2)
            or (folded > 0 and self._take(account_characters=_SHORTEST_ACCOUNT))
            or self._take(folded=turns)
        )

    def _smaller_screenshot(self, prompt: Prompt) -> bool:
        width = min(self.excerpt.width, prompt.images[-1].width)
        narrower = max(_NARROWEST_SCREENSHOT, width * 3 // 4)
        return width > _NARROWEST_SCREENSHOT and self._take(width=narrower)

    def _take(self, **changes: int) -> bool:
        earlier, self.excerpt = self.excerpt, replace(self.excerpt, **changes)
        return self.excerpt != earlier
