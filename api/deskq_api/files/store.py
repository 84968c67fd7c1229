"""Input files. Their bytes are in the blob store; Redis counts the records that need each."""

from deskq_api.errors import BlobsUnavailable
from deskq_api.files.blobs import input_path
from deskq_api.services import Services
from deskq_schemas import limits


async def store_file(use: Services, file_id: str, content: bytes, by: str | None = None) -> None:
    """It counts towards the quota of the key named `by` for as long as it is kept."""
    size, quota = max(len(content), limits.SMALLEST_FILE_BYTES), use.settings.file_quota
    share = {"by": by, "size": size, "quota": quota, "quota_in_words": quota.human_readable()}
    # First, so that a crash orphans no bytes.
    await use.database.run("register_file", id=file_id, **share)
    try:
        await use.blobs.put(input_path(file_id), content)
    except BlobsUnavailable:
        await use.database.run("refund_file", id=file_id)  # or retries would use the quota up
        raise
