"""Input files. Their bytes are in the blob store; Redis counts the jobs that need each."""

from deskq_api.redis.database import Database


async def register_file(database: Database, file_id: str) -> None:
    """Register a file before storing its bytes, so that a crash orphans none."""
    await database.run("register_file", id=file_id)
