"""Runs the converter, a few at a time."""

import asyncio
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

from fastapi import Depends

from deskq_api.errors import Invalid
from deskq_api.sheets import converter

_MOST_SECONDS = 180
turns = asyncio.Semaphore(2)


async def _folder() -> AsyncIterator[Path]:
    """It lasts until the reply has been sent."""
    with tempfile.TemporaryDirectory(prefix="deskq-sheet-") as name:
        yield Path(name)


Folder = Annotated[Path, Depends(_folder)]


async def write_results(folder: Path, timezone: str) -> Path:
    """Of the jobs that have been spooled there."""
    async with turns:
        return await convert(folder, "write", timezone)


async def convert(folder: Path, *errand: str) -> Path:
    command = sys.executable, "-P", "-m", converter.__name__, *errand
    process = await asyncio.create_subprocess_exec(*command, cwd=folder)
    try:
        await asyncio.wait_for(process.wait(), _MOST_SECONDS)
    except TimeoutError:
        raise Invalid(f"The sheet takes over {_MOST_SECONDS} s. Use the command line.") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise RuntimeError(f"The errand {errand[0]!r} ended with {process.returncode}.")
    return folder / converter.RESULT
