"""Routes for workers. An attempt's token opens that attempt's, and no others."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from deskq_api.access import open_to
from deskq_api.blobs import file_path, input_path, screenshot_path
from deskq_api.services import Use
from deskq_store.errors import NotFound
from deskq_store.records import file_ids

router = APIRouter(prefix="/v1/attempts/{job_id}/{attempt}", include_in_schema=False)


@router.put("/screenshots/{name}", status_code=204)
@open_to("attempt")  # not only the lease's holder, so that a spooled screenshot can still arrive
async def put_screenshot(
    job_id: str,
    attempt: int,
    name: Annotated[str, Path(pattern=r"^([0-9]+|last)$")],
    request: Request,
    use: Use,
) -> None:
    await use.blobs.put(screenshot_path(job_id, attempt, name), await request.body())


@router.put("/files/{name:path}", status_code=204)
@open_to("lease_holder")
async def put_file(job_id: str, attempt: int, name: str, request: Request, use: Use) -> None:
    await use.blobs.put(file_path(job_id, attempt, name), await request.body())


@router.get("/inputs/{file_id}")
@open_to("lease_holder")
async def get_input(job_id: str, file_id: str, use: Use) -> Response:
    missing = f"The job has no input file {file_id}."
    if file_id not in file_ids((await use.jobs.get(job_id)).model_dump(exclude_none=True)):
        raise NotFound(missing)
    return Response(await use.blobs.get(input_path(file_id), if_missing=missing))


@router.get("/secrets")
@open_to("lease_holder")
async def get_secrets(job_id: str, use: Use) -> Response:
    if not (await use.jobs.get(job_id)).secrets:  # its batch's are not for it
        raise NotFound("The job has no secrets.")
    secrets = use.vault.open(await use.jobs.sealed_secrets(job_id))
    return Response(secrets, media_type="application/json", headers={"Cache-Control": "no-store"})
