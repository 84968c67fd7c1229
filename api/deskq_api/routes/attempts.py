"""Routes for workers. An attempt's token opens that attempt's, and no others."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response

from deskq_api.blobs import file_path, input_path, screenshot_path
from deskq_api.services import Use
from deskq_api.sessions import bearer_token
from deskq_store.errors import NotFound
from deskq_store.records import file_ids

router = APIRouter(prefix="/v1/attempts/{job_id}/{attempt}", include_in_schema=False)


async def _was_this_attempt(job_id: str, attempt: int, request: Request, use: Use) -> None:
    """This outlives the lease, so that a spooled screenshot can still arrive."""
    if not await use.jobs.accepts_token(job_id, bearer_token(request), attempt):
        raise HTTPException(401, "The token is not this attempt's.")


async def _holds_the_job(job_id: str, request: Request, use: Use) -> None:
    if not await use.jobs.accepts_token(job_id, bearer_token(request)):
        raise HTTPException(401, "The token does not hold this job.")


@router.put("/screenshots/{name}", status_code=204, dependencies=[Depends(_was_this_attempt)])
async def put_screenshot(
    job_id: str, name: Annotated[str, Path(pattern=r"^([0-9]+|last)$")], request: Request, use: Use
) -> None:
    await use.blobs.put(screenshot_path(job_id, name), await request.body())


@router.put("/files/{name:path}", status_code=204, dependencies=[Depends(_holds_the_job)])
async def put_file(job_id: str, name: str, request: Request, use: Use) -> None:
    await use.blobs.put(file_path(job_id, name), await request.body())


@router.get("/inputs/{file_id}", dependencies=[Depends(_holds_the_job)])
async def get_input(job_id: str, file_id: str, use: Use) -> Response:
    missing = f"The job has no input file {file_id}."
    if file_id not in file_ids((await use.jobs.get(job_id)).model_dump(exclude_none=True)):
        raise NotFound(missing)
    return Response(await use.blobs.get(input_path(file_id), missing))


@router.get("/secrets", dependencies=[Depends(_holds_the_job)])
async def get_secrets(job_id: str, use: Use) -> Response:
    secrets = use.vault.open(await use.jobs.sealed_secrets(job_id))
    return Response(secrets, media_type="application/json", headers={"Cache-Control": "no-store"})
