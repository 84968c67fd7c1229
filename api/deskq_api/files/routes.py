import asyncio

from fastapi import Request

from deskq_api.auth.access import Routes
from deskq_api.errors import Invalid
from deskq_api.files.store import store_file
from deskq_api.http.parameters import By, IdempotencyKey, Use, digest
from deskq_api.redis.records import new_id
from deskq_schemas.base import Record

routes = Routes("/v1/files", tag="files")

_RAW_BODY = {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}


class File(Record):
    id: str
    size: int


@routes.post("", "submit", status_code=201, openapi_extra={"requestBody": _RAW_BODY})
async def upload(request: Request, use: Use, by: By, idempotency_key: IdempotencyKey) -> File:
    """An input file, as the request's whole body. A job's `files` gives it a name by this id.

    The same bytes with the same `Idempotency-Key` get the same id. 413 past the key's quota.
    """
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise Invalid("body: send the file's bytes as they are (curl --data-binary), not as a form")
    file_id, content = new_id("file_"), await request.body()
    if key := digest(idempotency_key):
        fingerprint = await asyncio.to_thread(use.vault.fingerprint, key.encode() + content)
        file_id = f"file_{fingerprint}"[: len(file_id)]
    await store_file(use, file_id, content, by)
    return File(id=file_id, size=len(content))
