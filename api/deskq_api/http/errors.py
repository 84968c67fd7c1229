"""Every error leaves as {"error": {"code": ..., "message": ...}}."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from deskq_api.errors import Conflict, Forbidden, Invalid, NotFound, QueueFull, Unavailable
from deskq_api.files.blobs import BlobsUnavailable
from deskq_schemas import limits
from deskq_schemas.base import explain, storable
from deskq_schemas.protocol import CancelRequested, LeaseLost

NOT_SENT_AS_JSON = "body: must be sent as Content-Type: application/json"


class Problem(BaseModel):
    code: str
    message: str


class ErrorBody(BaseModel):
    error: Problem


_STATUSES: dict[type[Exception], int] = {
    Forbidden: 403,
    LeaseLost: 403,
    NotFound: 404,
    Conflict: 409,
    CancelRequested: 409,
    Invalid: 422,
    QueueFull: 429,
    Unavailable: 503,
    BlobsUnavailable: 503,
}
_CODES = {413: "too_large", 422: "invalid_request", 429: "queue_full", 503: "unavailable"}
_FOR_WORKERS: dict[type, str] = {LeaseLost: "lease_lost", CancelRequested: "cancel_requested"}


def error_response(
    status: int, message: str, headers: Mapping[str, str] | None = None, code: str | None = None
) -> JSONResponse:
    code = code or _CODES.get(status) or HTTPStatus(status).name.lower()
    body = ErrorBody(error=Problem(code=code, message=storable(message)))
    retry = {"Retry-After": "1"} if status in (429, 503) else {}
    return JSONResponse(body.model_dump(), status, {**retry, **(headers or {})})


def response_to(error: Exception) -> JSONResponse:
    headers = {"Deskq-Trouble": "blobs"} if isinstance(error, BlobsUnavailable) else {}
    return error_response(
        _STATUSES[type(error)], str(error), headers, _FOR_WORKERS.get(type(error))
    )


def handle_errors(app: FastAPI) -> None:
    async def ours(request: Request, error: Exception) -> JSONResponse:
        return response_to(error)

    for kind in _STATUSES:
        app.add_exception_handler(kind, ours)

    @app.exception_handler(HTTPException)
    async def http(request: Request, error: HTTPException) -> JSONResponse:
        if isinstance(error.__cause__, RecursionError):
            return error_response(422, f"body: is nested more than {limits.NESTING} levels deep")
        if error.status_code == 400:
            return error_response(422, "body: is not valid JSON in UTF-8")
        return error_response(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            return error_response(422, f"body: is not valid JSON ({first['ctx']['error']})")
        if isinstance(error.body, bytes):
            return error_response(422, NOT_SENT_AS_JSON)
        named = [{**each, "loc": each["loc"][1:] or each["loc"]} for each in error.errors()[:3]]
        return error_response(422, explain(named))

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> JSONResponse:
        return error_response(500, "Something went wrong. The API's log has the details.")
