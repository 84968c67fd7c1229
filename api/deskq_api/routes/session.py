"""Signing in to the dashboard."""

from fastapi import APIRouter, HTTPException, Request, Response

from deskq_api.access import open_to
from deskq_api.gate import WRONG_ORIGIN
from deskq_api.services import Use
from deskq_api.sessions import LIFETIMES, bearer_token, cookie_name, is_from_our_page

router = APIRouter(prefix="/session", include_in_schema=False)


@router.get("")
@open_to("anyone")
async def state(request: Request, use: Use) -> dict[str, bool]:
    return {"signed_in": await use.sessions.is_signed_in(request)}


@router.post("", status_code=204)
@open_to("anyone")
async def sign_in(request: Request, response: Response, use: Use) -> None:
    """The bearer token is the API key, or a link's ticket."""
    offered = bearer_token(request)
    key = offered if use.sessions.is_key(offered) else await use.sessions.use_up("link", offered)
    if key is None:
        raise HTTPException(401, "That is neither the API key nor an unused link.")
    response.set_cookie(
        cookie_name(request),
        await use.sessions.issue("session", key),
        max_age=LIFETIMES["session"],
        httponly=True,
        samesite="strict",
        secure=request.headers.get("origin", "").startswith("https:"),
    )


@router.delete("", status_code=204)
@open_to("anyone")
async def sign_out(request: Request, response: Response, use: Use) -> None:
    if not is_from_our_page(request):
        raise HTTPException(403, WRONG_ORIGIN)
    await use.sessions.use_up("session", request.cookies.get(cookie_name(request), ""))
    response.delete_cookie(cookie_name(request))


@router.post("/links", status_code=201)
@open_to("key_holder")
async def new_link(request: Request, use: Use) -> dict[str, str]:
    """Only for the key, or a session could prolong itself for ever."""
    ticket = await use.sessions.issue("link", bearer_token(request))
    # In the fragment, which no log records and no link preview uses up.
    return {"path": f"/#link={ticket}"}
