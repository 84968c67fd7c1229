"""Spreadsheets in and out, for callers that have no Python, such as the dashboard."""

import asyncio

from fastapi.responses import FileResponse

from deskq_api.auth.access import Routes
from deskq_api.files.blobs import INERT, input_path
from deskq_api.http.parameters import Caller, Use
from deskq_api.sheets.converter import JOBS, REQUEST, SheetReading, SheetRequest
from deskq_api.sheets.errands import Folder, convert, turns, write_results
from deskq_schemas.base import TimeZone
from deskq_sheets.spool import Spool

routes = Routes("/v1", tag="sheets")

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@routes.post("/sheets", "submit", response_model=SheetReading)
async def read_sheet(request: SheetRequest, use: Use, folder: Folder) -> FileResponse:
    """Reads an uploaded file as `deskq submit --dry-run` does. Nothing is submitted."""
    async with turns:
        missing = f"There is no file with the id {request.file}. Upload it again."
        content = await use.blobs.get(input_path(request.file), if_missing=missing)
        await asyncio.to_thread((folder / request.path).write_bytes, content)
        (folder / REQUEST).write_text(request.model_dump_json(), "utf-8")
        return FileResponse(await convert(folder, "read"), media_type="application/json")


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
    async for jobs in use.jobs.pages(batch=batch.id):
        await asyncio.to_thread(spool.extend, [await caller.veiled(job) for job in jobs])
    workbook, name = await write_results(folder, timezone), f"{batch.id}.xlsx"
    return FileResponse(workbook, headers=INERT, media_type=_WORKBOOK, filename=name)
