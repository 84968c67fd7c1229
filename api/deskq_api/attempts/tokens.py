"""The attempt that a worker's request speaks for."""

import re
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from deskq_api.attempts.store import Lease
from deskq_schemas.protocol import TOKEN_HEADER


async def lease_of(request: HTTPConnection) -> Lease:
    path, token = request.path_params, request.headers.get(TOKEN_HEADER, "")
    attempt = int(path["attempt"]) if re.fullmatch(r"[0-9]{1,9}", path["attempt"]) else 0
    return Lease(request.app.state.services.database, path["job_id"], attempt, token)


Held = Annotated[Lease, Depends(lease_of)]
