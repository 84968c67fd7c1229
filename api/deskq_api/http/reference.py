"""/docs: Swagger UI from files of our own, so that it works offline and trusts no other site."""

from importlib.resources import files
from typing import Literal

from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse

from deskq_api.auth.access import Routes

routes = Routes("/docs")


@routes.get("", "anyone")
async def page() -> HTMLResponse:
    return get_swagger_ui_html(
        openapi_url="/openapi.json",
        title="deskq's API",
        swagger_js_url="/docs/swagger-ui-bundle.js",
        swagger_css_url="/docs/swagger-ui.css",
        swagger_favicon_url="/dashboard/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )


@routes.get("/{name}", "anyone")
async def asset(name: Literal["swagger-ui-bundle.js", "swagger-ui.css"]) -> FileResponse:
    return FileResponse(str(files("fastapi_offline") / "static" / name))
