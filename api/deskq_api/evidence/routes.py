from collections.abc import AsyncIterable, AsyncIterator

from fastapi.responses import StreamingResponse

from deskq_api.auth.access import Routes
from deskq_api.evidence.export import Export
from deskq_api.files.blobs import INERT
from deskq_api.http.parameters import Caller, Use
from deskq_api.sheets.errands import Folder
from deskq_schemas.base import TimeZone
from deskq_schemas.job import Job

routes = Routes("/v1", tag="accounts")

_ZIP = "application/zip"
_AS_ZIP = {"response_class": StreamingResponse, "responses": {200: {"content": {_ZIP: {}}}}}


@routes.get("/batches/{batch_id}/export.zip", "read", **_AS_ZIP)
async def export_batch(
    batch_id: str, use: Use, caller: Caller, folder: Folder, timezone: TimeZone = "UTC"
) -> StreamingResponse:
    """The evidence for each of its rows. `timezone` is for the workbook."""
    export = Export(use, caller, await use.batches.get(batch_id), folder, timezone)
    return _download(export, use.jobs.pages(batch=batch_id))


@routes.get("/jobs/{job_id}/export.zip", "read", **_AS_ZIP)
async def export_job(
    job_id: str, use: Use, caller: Caller, folder: Folder, timezone: TimeZone = "UTC"
) -> StreamingResponse:
    """The same for one job."""
    job = await use.jobs.get(job_id)

    async def pages() -> AsyncIterator[list[Job]]:
        yield [job]

    return _download(Export(use, caller, job, folder, timezone), pages())


def _download(export: Export, pages: AsyncIterable[list[Job]]) -> StreamingResponse:
    headers = INERT | {"Content-Disposition": f'attachment; filename="{export.subject.id}.zip"'}
    return StreamingResponse(export.pieces(pages), headers=headers, media_type=_ZIP)
