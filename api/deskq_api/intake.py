"""Takes out of a request what must not lie in Redis as it came."""

import base64
import io
from typing import Any

from PIL import Image

from deskq_api.blobs import input_path
from deskq_api.errors import Invalid
from deskq_api.services import Services
from deskq_schemas import limits
from deskq_schemas.job import JobOptions
from deskq_store.files import register_file

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP")


async def store_file(use: Services, content: bytes) -> str:
    file_id = await register_file(use.database)
    await use.blobs.put(input_path(file_id), content)
    return file_id


class Intake:
    """One for each request, so that an image which its jobs share is stored once."""

    def __init__(self, use: Services) -> None:
        self._use = use
        self._stored: dict[str, str] = {}

    async def spec(self, request: JobOptions) -> dict[str, Any]:
        """The fields as they are stored. Defaults are written out, as releases may change them."""
        spec = request.model_dump(mode="json", exclude_none=True)
        if request.images:
            spec["images"] = [await self._reference(url) for url in request.images]
        return spec

    async def _reference(self, url: str) -> str:
        if url.startswith("data:") and url not in self._stored:
            self._stored[url] = await store_file(self._use, _image_bytes(url))
        return self._stored.get(url, url)


def _image_bytes(url: str) -> bytes:
    try:
        data = base64.b64decode(url.partition(",")[2])
        Image.open(io.BytesIO(data), formats=_FORMATS).verify()
    except (ValueError, OSError, SyntaxError, Image.DecompressionBombError):
        raise Invalid(f"images: one is no readable {', '.join(_FORMATS)} in base64") from None
    if len(data) > limits.IMAGE_BYTES:
        raise Invalid(f"images: one is larger than {limits.IMAGE_BYTES // limits.MIB} MiB")
    return data
