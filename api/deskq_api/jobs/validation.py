"""From a request to a job's record, without what must not lie in Redis as it came."""

import base64
import io
from functools import cache, lru_cache

from PIL import Image
from pydantic_core import from_json, to_json

from deskq_api.errors import Invalid
from deskq_api.files.store import store_file
from deskq_api.jobs.output_schemas import check_output_schema
from deskq_api.jobs.records import Spec
from deskq_api.jobs.sites import sites_of
from deskq_api.redis.records import new_id
from deskq_api.services import Services
from deskq_schemas import limits
from deskq_schemas.account import FOUND
from deskq_schemas.job import JobOptions
from deskq_schemas.one_time_codes import seeds_among
from deskq_schemas.template import require_secrets

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP")


class Validator:
    """One for each request, so that what its jobs share is checked and stored once."""

    def __init__(self, use: Services) -> None:
        self._use = use
        self._images: dict[str, tuple[str, bytes]] = {}
        self._seal = lru_cache(16)(lambda secrets: use.vault.seal(dict(secrets)))
        self._check_schema = cache(lambda text: check_output_schema(from_json(text)))

    def spec(self, request: JobOptions, template: str | None = None) -> Spec:
        """The fields as they are stored. Defaults are written out, as releases may change them."""
        spec = self.as_stored(request, template)
        if seeds := _check_secrets(request, task=spec.get("task"), template=template):
            spec["one_time_codes"] = seeds
        if request.lock_limit > 1 and not request.lock:
            raise Invalid("lock_limit: needs a lock")
        if request.profile:
            self._use.vault.require_key("profile")
        if request.max_cost:
            spec["cost_is_limited"] = True
        if request.images:
            spec["images"] = [self._reference(url) for url in request.images]
        if request.output_schema is not None:
            self._check_schema(to_json(request.output_schema))
            if self._check_schema.cache_info().currsize > limits.BATCH_SCHEMAS:
                raise Invalid(f"output_schema: a batch takes {limits.BATCH_SCHEMAS} different ones")
            if request.lookup and FOUND in request.output_schema.get("properties", ()):
                raise Invalid(f"output_schema: {FOUND!r} is the name of the look-up's count")
        return spec

    def as_stored(self, request: JobOptions, template: str | None = None) -> Spec:
        """Unchecked, and without its images."""
        apart = {"images", "secrets"} if request.by_person else {"images", "secrets", "by_person"}
        apart |= set() if request.lookup else {"lookup_after_seconds"}
        apart |= set() if request.lock else {"lock_limit"}
        spec = request.model_dump(mode="json", exclude_none=True, exclude=apart)
        if request.secrets:
            spec["secrets"] = list(request.secrets)
            spec["sealed"] = self._seal(tuple(request.secrets.items()))
        sites = sites_of(spec, template or spec.get("task"))
        return sites | spec | sites  # they come first, as a search reads from the task on

    @property
    def image_ids(self) -> set[str]:
        return {file_id for file_id, _ in self._images.values()}

    async def store_images(self, by: str) -> None:
        """Once the whole request has passed."""
        for file_id, content in self._images.values():
            await store_file(self._use, file_id, content, by)

    def _reference(self, url: str) -> str:
        if not url.startswith("data:"):
            return url
        if url not in self._images:
            self._images[url] = new_id("file_"), _image_bytes(url)
        return self._images[url][0]


def _check_secrets(request: JobOptions, **texts: str | None) -> list[str]:
    """Now, as the job would otherwise fail only when it types one, with half its work done.
    Gives those that are seeds of one-time codes."""
    texts |= {"instructions": request.instructions, "lookup": request.lookup}
    try:
        require_secrets(request.secrets or (), **texts)
        return seeds_among(request.secrets, filter(None, texts.values())) if request.secrets else []
    except ValueError as error:
        raise Invalid(str(error)) from None


def _image_bytes(url: str) -> bytes:
    try:
        data = base64.b64decode(url.partition(",")[2])
        Image.open(io.BytesIO(data), formats=_FORMATS).verify()
    except Exception:  # on a broken file, Pillow's parsers raise all kinds
        raise Invalid(f"images: one is no readable {', '.join(_FORMATS)} in base64") from None
    if len(data) > limits.IMAGE_BYTES:
        raise Invalid(f"images: one is larger than {limits.IMAGE_BYTES // limits.MIB} MiB")
    return data
