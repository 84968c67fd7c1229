"""Input files. Their bytes are in the blob store; Redis counts the records that need each."""

from deskq_api.files.blobs import input_path
from deskq_api.services import Services


async def store_file(use: Services, file_id: str, content: bytes) -> None:
    await use.database.run("register_file", id=file_id)  # first, so that a crash orphans no bytes
    await use.blobs.put(input_path(file_id), content)
