"""Signing in to the dashboard."""

from fastapi import HTTPException, Request, Response

from deskq_api.auth.access import Routes
from deskq_api.auth.middleware import WRONG_ORIGIN
from deskq_api.auth.sessions import LIFETIMES, bearer_token, cookie_name, is_from_our_page
from deskq_api.http.parameters import Caller, Use
from deskq_schemas.api_key import ApiKey

routes = Routes("/session")


@routes.get("", "anyone")
async def state(request: Request, use: Use) -> dict[str, bool]:
    return {"signed_in": bool(await use.sessions.signed_in(request))}


@routes.get("/key", "read")
async def own_key(caller: Caller) -> ApiKey:
    return caller.key


@routes.post("", "anyone", status_code=204)
async def sign_in(request: Request, response: Response, use: Use) -> None:
    """The bearer token is the API key, or a link's ticket."""
    offered = bearer_token(request)
    holder = await use.sessions.holder_of(offered) or await use.sessions.use_up("link", offered)
    if holder is None:
        raise HTTPException(401, "That is neither an API key nor an unused link.")
    # The browser is about to forget this one, and could then never end it.
    await use.sessions.use_up("session", request.cookies.get(cookie_name(request), ""))
    response.set_cookie(
        cookie_name(request),
        await use.sessions.issue("session", holder),
        max_age=LIFETIMES["session"],
        httponly=True,
        samesite="strict",
        secure=request.headers.get("origin", "").startswith("https:"),
    )


@routes.delete("", "anyone", status_code=204)
async def sign_out(request: Request, response: Response, use: Use) -> None:
    if not is_from_our_page(request):
        raise HTTPException(403, WRONG_ORIGIN)
    await use.sessions.use_up("session", request.cookies.get(cookie_name(request), ""))
    response.delete_cookie(cookie_name(request))


@routes.post("/links", "key_holder", status_code=201)
async def new_link(request: Request, use: Use) -> dict[str, str]:
    """Only for the key, or a session could prolong itself for ever."""
    ticket = await use.sessions.issue("link", request.state.holder)
    # In the fragment, which no log records and no link preview uses up.
    return {"path": f"/#link={ticket}"}
