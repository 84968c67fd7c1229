import asyncio

from fastapi import APIRouter, Request

from deskq_api.auth.access import open_to
from deskq_api.errors import Invalid
from deskq_api.http.parameters import IdempotencyKey, digest
from deskq_api.jobs.validation import store_file
from deskq_api.redis.records import new_id
from deskq_api.services import Use
from deskq_schemas.base import Record

router = APIRouter(prefix="/v1/files", tags=["files"])

_RAW_BODY = {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}


class File(Record):
    id: str
    size: int


@router.post("", status_code=201, openapi_extra={"requestBody": _RAW_BODY})
@open_to("submit")
async def upload(request: Request, use: Use, idempotency_key: IdempotencyKey) -> File:
    """An input file, as the request's whole body. A job's `files` gives it a name by this id.

    The same bytes with the same `Idempotency-Key` get the same id.
    """
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise Invalid("body: send the file's bytes as they are (curl --data-binary), not as a form")
    file_id, content = new_id("file_"), await request.body()
    if key := digest(idempotency_key):
        fingerprint = await asyncio.to_thread(use.vault.fingerprint, key.encode() + content)
        file_id = f"file_{fingerprint}"[: len(file_id)]
    await store_file(use, file_id, content)
    return File(id=file_id, size=len(content))
