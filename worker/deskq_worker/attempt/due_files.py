"""Collected files that the API had no room for. They wait on disk, through our own restarts."""

import asyncio
import json
import logging
import secrets
from pathlib import Path

from deskq_common.retrying import Away
from deskq_schemas.protocol import ApiRefused
from deskq_worker.attempt.api import Api, BlobsRefused, ShutOut
from deskq_worker.attempt.lease import Lease

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 1


class DueFiles:
    def __init__(self, folder: Path, api: Api) -> None:
        self._folder, self._api = folder, api

    def add(self, lease: Lease, name: str, content: bytes) -> None:
        """An `OSError` if there is no room here either."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        head = json.dumps([lease.job_id, lease.attempt, lease.token, name]).encode()
        (draft := self._folder / "partial-file").write_bytes(head + b"\n" + content)
        draft.replace(self._folder / f"{secrets.token_hex(8)}.due")

    async def deliver(self) -> str | None:
        """Says why no job is to begin, if a file is still due."""
        for path in sorted(self._folder.glob("*.due")):
            head, _, content = (await asyncio.to_thread(path.read_bytes)).partition(b"\n")
            job_id, attempt, token, name = json.loads(head)
            try:
                lease = Lease(self._api, job_id, attempt, token)
                await lease.put(f"due-files/{name}", content, _PATIENCE_SECONDS)
            except (Away, BlobsRefused, ShutOut):
                return f"It has a file of {job_id}, which the API's blob store does not take yet."
            except ApiRefused as refusal:  # its job has been removed, or never got to end
                log.warning("%s is not delivered. %s", name, refusal, extra={"job": job_id})
            path.unlink()
        return None
