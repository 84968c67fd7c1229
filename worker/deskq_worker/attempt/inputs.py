"""Fetches from the API what a job brings with it."""

import io
import json
from dataclasses import dataclass

import PIL.Image

from deskq_schemas.job import Job
from deskq_schemas.protocol import History
from deskq_worker.agent.conversation.transcript import as_image
from deskq_worker.agent.model import Image
from deskq_worker.agent.secrets import Secrets
from deskq_worker.attempt.folder import JobFolder
from deskq_worker.attempt.lease import Lease
from deskq_worker.desktop.protocol import Screenshot

_ASSUMED_SIZE = 1280, 720  # of an image that only the provider fetches


@dataclass(frozen=True)
class Inputs:
    job: Job
    lease: Lease

    async def history(self) -> History:
        if not (self.job.step_count or self.job.retry_of):
            return History()
        return History.model_validate_json(await self.lease.get("history"))

    async def secrets(self) -> Secrets:
        values = json.loads(await self.lease.get("secrets")) if self.job.secrets else {}
        return Secrets(values, self.job.one_time_codes)

    async def place_files(self, folder: JobFolder) -> None:
        files = self.job.files or {}
        await folder.place(files, lambda name: self.lease.get(f"inputs/{files[name]}"))

    async def images(self) -> list[Image]:
        return [await self._image(reference) for reference in self.job.images or ()]

    async def _image(self, reference: str) -> Image:
        if reference.startswith("https://"):
            return Image(reference, *_ASSUMED_SIZE)
        data = await self.lease.get(f"inputs/{reference}")
        image = PIL.Image.open(io.BytesIO(data))
        return as_image(Screenshot(data, str(image.get_format_mimetype()), *image.size))
