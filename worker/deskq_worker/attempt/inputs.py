"""Fetches from the API what a job brings with it."""

import asyncio
import io
import json

import PIL.Image

from deskq_store.lease import Lease
from deskq_worker.agent.conversation.transcript import as_image
from deskq_worker.agent.model import Image
from deskq_worker.agent.secrets import Secrets
from deskq_worker.attempt.api import AttemptApi, credentials
from deskq_worker.attempt.folder import JobFolder
from deskq_worker.desktop.protocol import Screenshot

_ASSUMED_SIZE = 1280, 720  # of an image that only the provider fetches


class Inputs:
    def __init__(self, lease: Lease, api: AttemptApi) -> None:
        self._lease = lease
        self._api = api

    async def secrets(self) -> Secrets:
        job = self._lease.job
        values = json.loads(await self._fetch("secrets")) if job.secrets else {}
        return Secrets(values, job.one_time_codes)

    async def place_files(self, folder: JobFolder) -> None:
        for name, file_id in (self._lease.job.files or {}).items():
            await asyncio.to_thread(folder.place, name, await self._fetch(f"inputs/{file_id}"))
        folder.hand_over()

    async def images(self) -> list[Image]:
        return [await self._image(reference) for reference in self._lease.job.images or ()]

    async def _image(self, reference: str) -> Image:
        if reference.startswith("https://"):
            return Image(reference, *_ASSUMED_SIZE)
        data = await self._fetch(f"inputs/{reference}")
        image = PIL.Image.open(io.BytesIO(data))
        return as_image(Screenshot(data, str(image.get_format_mimetype()), *image.size))

    async def _fetch(self, path: str) -> bytes:
        return (await self._api.request("GET", credentials(self._lease), path)).content
