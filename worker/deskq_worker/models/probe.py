"""The request that shows whether an endpoint would serve any job at all."""

import io
from collections.abc import Sequence

import PIL.Image

from deskq_worker.agent.conversation.transcript import as_image
from deskq_worker.agent.model import Prompt, ToolSpec
from deskq_worker.desktop.protocol import Screenshot

_SIZE = (320, 200)


def probe_prompt(model: str, tools: Sequence[ToolSpec]) -> Prompt:
    """With tools and a picture, since many an endpoint refuses nothing but those."""
    png = io.BytesIO()
    PIL.Image.new("RGB", _SIZE, "white").save(png, "PNG")
    blank = as_image(Screenshot(png.getvalue(), "image/png", *_SIZE))
    return Prompt(model, "This is a health check.", ("Answer with one word.", blank), tools=tools)
