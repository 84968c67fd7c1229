"""Profiles: users list and remove them, and only an attempt whose job names one gets it."""

import asyncio

from fastapi import Request, Response

from deskq_api.auth.access import ATTEMPT, Routes
from deskq_api.errors import NotFound
from deskq_api.files.blobs import input_path
from deskq_api.files.store import store_file
from deskq_api.http.parameters import Caller, Held, Name, Use
from deskq_api.redis.records import new_id
from deskq_api.services import Services
from deskq_schemas.base import Page
from deskq_schemas.profile import Profile

routes = Routes("/v1/profiles", tag="profiles")
for_attempts = Routes(ATTEMPT + "/profile")

_NONE = "none"


@routes.get("", "read")
async def list_profiles(use: Use, caller: Caller) -> Page[Profile]:
    return Page(items=[each for each in await use.profiles.all() if caller.has_profile(each.name)])


@routes.delete("/{name}", "admin", status_code=204)
async def remove_profile(name: Name, use: Use) -> None:
    """The next job that names it starts signed out. Removing it again is no error."""
    await use.profiles.remove(name)


@for_attempts.get("", "lease_holder")
async def get_profile(job_id: str, use: Use) -> Response:
    """Its version, a line break, and its content."""
    name = await _name(job_id, use)
    while blob := await use.profiles.blob_of(name):
        try:
            sealed = await use.blobs.get(input_path(blob), if_missing="Its content has been lost.")
        except NotFound:
            if blob == await use.profiles.blob_of(name):  # or else it was replaced just now
                raise
        else:
            content = await asyncio.to_thread(use.vault.open, sealed, "It was")
            return Response(f"{blob}\n".encode() + content, headers={"Cache-Control": "no-store"})
    return Response(f"{_NONE}\n")


@for_attempts.put("/{version}", "lease_holder", status_code=204)
async def put_profile(job_id: str, lease: Held, version: str, request: Request, use: Use) -> None:
    """`version` is the one that the attempt started from."""
    name, content, blob = await _name(job_id, use), await request.body(), new_id("blob_")
    async with lease.uploading():
        await store_file(use, blob, await asyncio.to_thread(use.vault.encrypt, content))
    started_from = None if version == _NONE else version
    await use.profiles.save(lease, started_from, name=name, blob=blob, size=len(content))


async def _name(job_id: str, use: Services) -> str:
    if name := (await use.jobs.get(job_id)).profile:
        return name
    raise NotFound("The job names no profile.")
