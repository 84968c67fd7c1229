"""Every error leaves as {"error": {"code": ..., "message": ...}}."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from deskq_api.errors import REFUSALS, BlobsUnavailable, Invalid
from deskq_schemas import limits
from deskq_schemas.base import explain, storable

Model = TypeVar("Model", bound=BaseModel)

NOT_SENT_AS_JSON = "body: must be sent as Content-Type: application/json"


class Problem(BaseModel):
    code: str
    message: str


class ErrorBody(BaseModel):
    error: Problem


_CODES = {413: "too_large", 422: "invalid_request", 503: "unavailable"}


def error_response(
    status: int, message: str, headers: Mapping[str, str] | None = None, code: str | None = None
) -> JSONResponse:
    code = code or _CODES.get(status) or HTTPStatus(status).name.lower()
    body = ErrorBody(error=Problem(code=code, message=storable(message)))
    retry = {"Retry-After": "1"} if status in (429, 503) else {}
    return JSONResponse(body.model_dump(), status, {**retry, **(headers or {})})


def response_to(error: Any) -> JSONResponse:
    status, code = REFUSALS[type(error)]
    headers = {"Deskq-Trouble": "blobs"} if isinstance(error, BlobsUnavailable) else {}
    return error_response(status, str(error), headers, code)


def handle_errors(app: FastAPI) -> None:
    async def ours(request: Request, error: Exception) -> JSONResponse:
        return response_to(error)

    for kind in REFUSALS:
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


def validated(kind: type[Model], body: object) -> Model:
    """For a body that is so large that it is checked in a thread."""
    if isinstance(body, bytes):
        raise Invalid(NOT_SENT_AS_JSON)
    try:
        return kind.model_validate(body)
    except ValidationError as error:
        raise Invalid(explain(error.errors())) from None
