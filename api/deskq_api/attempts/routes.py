"""An attempt's routes. Its token opens them, and those of no other."""

from typing import Annotated

from fastapi import Path, Request, Response

from deskq_api.auth.access import ATTEMPT, Routes
from deskq_api.errors import Forbidden, NotFound
from deskq_api.files.blobs import file_path, input_path, screenshot_path
from deskq_api.http.parameters import Held, Use
from deskq_api.jobs.records import file_ids
from deskq_schemas.protocol import Finish, GiveBack, History, Hold, Renew, Renewal, StepReport

routes = Routes(ATTEMPT)

Screenshot = Annotated[str, Path(pattern=r"^([1-9][0-9]{0,8}(-after)?|last)$")]


# These four check the token in the very script that writes.
@routes.post("/step", "worker")
async def record_step(report: StepReport, lease: Held, use: Use) -> Hold:
    await lease.record(report)
    return Hold(lease_seconds=use.settings.lease_seconds)


@routes.post("/renew", "worker")
async def renew(request: Renew, lease: Held) -> Renewal:
    return await lease.renew(request.held_up)


@routes.post("/finish", "worker", status_code=204)
async def finish(report: Finish, lease: Held) -> None:
    await lease.finish(report)


@routes.post("/give-back", "worker", status_code=204)
async def give_back(report: GiveBack, lease: Held) -> None:
    await lease.give_back(report)


@routes.put("/screenshots/{name}", "attempt", status_code=204)  # a spooled one may come late
async def put_screenshot(name: Screenshot, request: Request, lease: Held, use: Use) -> None:
    # That of a step which is to wait for a person comes before the step.
    if name != "last" and int(name.removesuffix("-after")) > request.state.step_count + 1:
        raise Forbidden(f"The job has no step {name}.")
    async with lease.uploading("screenshot_bytes", len(image := await request.body())):
        await use.blobs.put(screenshot_path(lease.job_id, lease.attempt, name), image)


@routes.put("/files/{name:path}", "lease_holder", status_code=204)
async def put_file(name: str, request: Request, lease: Held, use: Use) -> None:
    if not (await use.jobs.get(lease.job_id)).collect:
        raise Forbidden("The job collects no files.")
    async with lease.uploading():
        await use.blobs.put(file_path(lease.job_id, lease.attempt, name), await request.body())


@routes.put("/due-files/{name:path}", "attempt", status_code=204)
async def deliver_file(name: str, request: Request, lease: Held, use: Use) -> None:
    job = await use.jobs.get(lease.job_id)
    artifact = next((each for each in job.artifacts if each.name == name), None)
    if artifact is None or job.attempt != lease.attempt:
        raise Forbidden("No such file is due.")
    if artifact.is_due:
        await use.blobs.put(file_path(job.id, job.attempt, name), await request.body())
        await lease.note_delivery(name)


@routes.get("/history", "lease_holder")
async def get_history(job_id: str, use: Use) -> History:
    return await use.jobs.history(job_id)


@routes.get("/inputs/{file_id}", "lease_holder")
async def get_input(job_id: str, file_id: str, use: Use) -> Response:
    missing = f"The job has no input file {file_id}."
    if file_id not in file_ids((await use.jobs.get(job_id)).model_dump(exclude_none=True)):
        raise NotFound(missing)
    return Response(await use.blobs.get(input_path(file_id), if_missing=missing))


@routes.get("/secrets", "lease_holder")
async def get_secrets(job_id: str, use: Use) -> Response:
    if not (await use.jobs.get(job_id)).secrets:  # its batch's are not for it
        raise NotFound("The job has no secrets.")
    secrets = use.vault.open(await use.jobs.sealed_secrets(job_id))
    return Response(secrets, media_type="application/json", headers={"Cache-Control": "no-store"})
