"""Input files. Their bytes are in the blob store; Redis counts the jobs that need each."""

from deskq_store.database import Database
from deskq_store.records import new_id


async def register_file(database: Database) -> str:
    """A new file's id. Register before storing the bytes, so that a crash orphans none."""
    file_id = new_id("file")
    await database.run("register_file", id=file_id)
    return file_id
