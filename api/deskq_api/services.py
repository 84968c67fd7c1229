"""What the routes work with."""

import hashlib
import json
from typing import Annotated

from fastapi import Depends, Header, Request
from pydantic import BaseModel

from deskq_api.blobs import Blobs
from deskq_api.hints import Hints
from deskq_api.settings import ApiSettings
from deskq_store.database import Database
from deskq_store.jobs import Idempotency, Jobs
from deskq_store.notices import Notices
from deskq_store.workers import Workers


class Services:
    def __init__(self, settings: ApiSettings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.blobs = Blobs(settings)
        self.jobs = Jobs(self.database, settings.max_queued)
        self.workers = Workers(self.database)
        self.changes = Notices.of_changes(self.database)
        self.hints = Hints(self.workers)


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Use = Annotated[Services, Depends(_services)]
IdempotencyKey = Annotated[str | None, Header(min_length=1, max_length=255)]


def idempotency(key: str | None, body: BaseModel) -> Idempotency:
    if key is None:
        return Idempotency()
    return Idempotency(
        once=hashlib.sha256(key.encode()).hexdigest()[:32],
        fingerprint=hashlib.sha256(to_canonical_json(body)).hexdigest()[:32],
    )


def to_canonical_json(body: BaseModel) -> bytes:
    """The same for two bodies that mean the same, whatever their spacing or order."""
    return json.dumps(body.model_dump(mode="json", exclude_defaults=True), sort_keys=True).encode()
