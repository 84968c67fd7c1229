"""Screenshots and files, in a folder or an S3-compatible bucket. Each lies under its owner's id."""

import hashlib
import logging
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, from_url

from deskq_api.errors import BlobsUnavailable, NotFound
from deskq_api.settings import ApiSettings
from deskq_schemas.errors import DeskqError

log = logging.getLogger(__name__)

# For serving a blob, which came from a desktop: no page may run it, embed it or leave it on disk.
INERT = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
PROBE = "probe"
_PROBE_BYTES = 2**20
_TRUSTED_SECONDS = 2


def screenshot_path(job_id: str, attempt: int, name: str | int) -> str:
    return f"{folder_of(job_id, attempt)}/screenshots/{name}"


def steps_path(job_id: str) -> str:
    return f"{job_id}/steps"


def input_path(file_id: str) -> str:
    return f"{file_id}/content"


def file_path(job_id: str, attempt: int, name: str) -> str:
    # By digest, so that no name can mean something to a file system or a bucket.
    return f"{folder_of(job_id, attempt)}/files/{hashlib.sha256(name.encode()).hexdigest()}"


def folder_of(job_id: str, attempt: int) -> str:
    """Each attempt has its own, so that a late upload from one replaces nothing of the next."""
    return f"{job_id}/attempts/{attempt}"


class Blobs:
    def __init__(self, settings: ApiSettings) -> None:
        url = settings.blob_url or (settings.data_dir / "blobs").as_uri()
        self._store: ObjectStore
        self.trouble: str | None = None
        """Why a write has failed, until a probe succeeds."""
        self._probed_at = -math.inf
        try:
            if url.startswith("file:"):
                self._store = LocalStore.from_url(url, mkdir=True, automatic_cleanup=True)
            else:
                brief = timedelta(seconds=3)  # callers try again themselves
                self._store = from_url(url, retry_config={"retry_timeout": brief, "max_retries": 2})
        except (BaseError, ValueError, OSError) as error:
            raise DeskqError(f"DESKQ_BLOB_URL cannot be used: {_first_line(error)}") from None

    async def put(self, path: str, content: bytes) -> None:
        try:
            with _reaching():
                await self._store.put_async(path, content)
        except BlobsUnavailable as error:
            if not self.trouble:
                log.error("%s", error)
            self.trouble = str(error)
            raise

    async def probe(self) -> None:
        """Anyone can ask, so a recent answer is taken. A full disk still takes an empty file."""
        if self.trouble or time.monotonic() - self._probed_at > _TRUSTED_SECONDS:
            await self.put(PROBE, bytes(_PROBE_BYTES))
            self.trouble, self._probed_at = None, time.monotonic()
            await self.remove(PROBE)

    async def takes_work(self) -> bool:
        with suppress(BlobsUnavailable):
            if self.trouble:
                await self.probe()
        return not self.trouble

    async def get(self, path: str, if_missing: str) -> bytes:
        with _reaching(), suppress(FileNotFoundError):
            return bytes(await (await self._store.get_async(path)).bytes_async())
        raise NotFound(if_missing)

    async def paths_in(self, folder: str) -> list[str]:
        with _reaching(), suppress(FileNotFoundError):
            return [blob["path"] for blob in await self._store.list(f"{folder}/").collect_async()]
        return []

    async def all_paths(self) -> AsyncIterator[list[str]]:
        with _reaching():
            async for chunk in self._store.list():
                yield [blob["path"] for blob in chunk]

    async def folders_in(self, folder: str) -> list[str]:
        with _reaching(), suppress(FileNotFoundError):
            found = await self._store.list_with_delimiter_async(f"{folder}/")
            return [path.rpartition("/")[2] for path in found["common_prefixes"]]
        return []

    async def last_change_in(self, folder: str) -> float:
        with _reaching():
            blobs = await self._store.list(f"{folder}/").collect_async()
        return max((blob["last_modified"].timestamp() for blob in blobs), default=0)

    async def remove(self, path: str) -> None:
        with _reaching(), suppress(FileNotFoundError):  # another API process may have been first
            await self._store.delete_async(path)

    async def remove_all_of(self, owner: str) -> None:
        for path in await self.paths_in(owner):
            await self.remove(path)


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise BlobsUnavailable(f"The blob store is unavailable: {_first_line(error)}") from error


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
