"""Spreadsheets in and out, for callers that have no Python, such as the dashboard."""

import asyncio
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

from fastapi import Depends
from fastapi.responses import FileResponse

from deskq_api.auth.access import Routes
from deskq_api.errors import Invalid
from deskq_api.files.blobs import INERT, input_path
from deskq_api.http.parameters import Caller, Use
from deskq_api.sheets import converter
from deskq_api.sheets.converter import JOBS, REQUEST, RESULT, SheetReading, SheetRequest
from deskq_schemas.base import TimeZone
from deskq_sheets.spool import Spool

routes = Routes("/v1", tag="sheets")

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_MOST_SECONDS = 180
_turns = asyncio.Semaphore(2)


async def _folder() -> AsyncIterator[Path]:
    """It lasts until the reply has been sent."""
    with tempfile.TemporaryDirectory(prefix="deskq-sheet-") as name:
        yield Path(name)


Folder = Annotated[Path, Depends(_folder)]


@routes.post("/sheets", "submit", response_model=SheetReading)
async def read_sheet(request: SheetRequest, use: Use, folder: Folder) -> FileResponse:
    """Reads an uploaded file as `deskq submit --dry-run` does. Nothing is submitted."""
    async with _turns:
        missing = f"There is no file with the id {request.file}. Upload it again."
        content = await use.blobs.get(input_path(request.file), if_missing=missing)
        await asyncio.to_thread((folder / request.path).write_bytes, content)
        (folder / REQUEST).write_text(request.model_dump_json(), "utf-8")
        await _run(folder, "read")
    return FileResponse(folder / RESULT, media_type="application/json")


@routes.get(
    "/batches/{batch_id}/results.xlsx",
    "read",
    response_class=FileResponse,
    responses={200: {"content": {_WORKBOOK: {}}}},
)
async def download_results(
    batch_id: str, use: Use, caller: Caller, folder: Folder, timezone: TimeZone = "UTC"
) -> FileResponse:
    """The workbook that `deskq results` writes."""
    batch, spool = await use.batches.get(batch_id), Spool(folder / JOBS)
    async with _turns:
        async for jobs in use.jobs.pages(batch=batch.id):
            await asyncio.to_thread(spool.extend, [await caller.veiled(job) for job in jobs])
        await _run(folder, "write", timezone)
    name = f"{batch.id}.xlsx"
    return FileResponse(folder / RESULT, headers=INERT, media_type=_WORKBOOK, filename=name)


async def _run(folder: Path, *errand: str) -> None:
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
