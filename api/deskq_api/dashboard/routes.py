"""Serves the dashboard's files. They hold no data, so they need no key."""

from pathlib import Path

from fastapi import Response

from deskq_api.auth.access import Routes
from deskq_api.errors import NotFound

routes = Routes()

# Not from `mimetypes`, which on Windows can call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_HERE = Path(__file__).parent
_FILES = {p.relative_to(_HERE).as_posix(): p for p in _HERE.rglob("*") if p.suffix in _TYPES}
_POLICY = (
    *(f"{kind}-src 'self'" for kind in ("script", "style", "connect")),
    "img-src 'self' blob:",
    *(f"{rest} 'none'" for rest in ("default-src", "base-uri", "form-action", "frame-ancestors")),
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@routes.get("/", "anyone")
async def page() -> Response:
    return await asset("index.html")


@routes.get("/dashboard/{name:path}", "anyone")
async def asset(name: str) -> Response:
    if name not in _FILES:
        raise NotFound(f"The dashboard has no file {name}.")
    media_type = _TYPES[_FILES[name].suffix]
    return Response(_FILES[name].read_bytes(), media_type=media_type, headers=_HEADERS)
