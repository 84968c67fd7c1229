"""An attempt's routes. Its token opens them, and those of no other."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from deskq_api.attempts.tokens import Held
from deskq_api.auth.access import open_to
from deskq_api.errors import Forbidden, NotFound
from deskq_api.files.blobs import file_path, input_path, screenshot_path
from deskq_api.jobs.records import file_ids
from deskq_api.services import Use
from deskq_schemas.base import Page
from deskq_schemas.protocol import Finish, GiveBack, Hold, Renew, Renewal, StepReport
from deskq_schemas.step import Step

router = APIRouter(prefix="/v1/attempts/{job_id}/{attempt}", include_in_schema=False)


# These four check the token in the very script that writes.
@router.post("/step")
@open_to("worker")
async def record_step(report: StepReport, lease: Held, use: Use) -> Hold:
    await lease.record(report)
    return Hold(lease_seconds=use.settings.lease_seconds)


@router.post("/renew")
@open_to("worker")
async def renew(request: Renew, lease: Held) -> Renewal:
    return await lease.renew(request.held_up)


@router.post("/finish", status_code=204)
@open_to("worker")
async def finish(report: Finish, lease: Held) -> None:
    await lease.finish(report)


@router.post("/give-back", status_code=204)
@open_to("worker")
async def give_back(report: GiveBack, lease: Held) -> None:
    await lease.give_back(report)


@router.put("/screenshots/{name}", status_code=204)
@open_to("attempt")  # not only the lease's holder, so that a spooled screenshot can still arrive
async def put_screenshot(
    name: Annotated[str, Path(pattern=r"^([1-9][0-9]{0,8}|last)$")],
    request: Request,
    lease: Held,
    use: Use,
) -> None:
    # That of a step which is to wait for a person comes before the step.
    if name != "last" and int(name) > request.state.step_count + 1:
        raise Forbidden(f"The job has no step {name}.")
    await use.blobs.put(screenshot_path(lease.job_id, lease.attempt, name), await request.body())


@router.put("/files/{name:path}", status_code=204)
@open_to("lease_holder")
async def put_file(name: str, request: Request, lease: Held, use: Use) -> None:
    if not (await use.jobs.get(lease.job_id)).collect:
        raise Forbidden("The job collects no files.")
    async with lease.uploading():
        await use.blobs.put(file_path(lease.job_id, lease.attempt, name), await request.body())


@router.get("/earlier-steps")
@open_to("lease_holder")
async def get_earlier_steps(job_id: str, use: Use) -> Page[Step]:
    return Page(items=await use.jobs.earlier_steps(job_id))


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
