"""Invites become cookies and tokens here."""

from typing import Annotated

from pydantic import Field
from quart import Blueprint, Response, redirect, request
from werkzeug.wrappers import Response as Redirect

from board.auth.signing import COOKIE_LIFETIME, INVITE_LIFETIME, Kind
from board.errors import Forbidden, Refusal
from board.fields import Text, Value
from board.web.context import board, body, caller, cookie_name, json_response, no_content, person

signin = Blueprint("signin", __name__, url_prefix="/auth")


class Redemption(Value):
    code: Annotated[str, Field(max_length=2000)]
    machine: Text = ""


def browser_origin() -> str:
    """The board's address as the browser sees it, which a proxy may have changed."""
    headers = request.headers
    scheme = headers.get("X-Forwarded-Proto", request.scheme).partition(",")[0].strip()
    host = headers.get("X-Forwarded-Host", request.host).partition(",")[0].strip()
    return headers.get("Origin") or f"{scheme}://{host}"


def set_cookie(response: Response | Redirect, owner: str, login: str | None, origin: str) -> None:
    secure = board().settings.cookie_secure
    response.set_cookie(
        cookie_name(),
        board().access.issue(Kind.COOKIE, owner, login, origin),
        max_age=COOKIE_LIFETIME,
        secure=origin.startswith("https:") if secure is None else secure,
        httponly=True,
        samesite="Lax",
    )


@signin.post("/link")
async def link() -> Response:
    # Another site's form cannot send this type, so it cannot sign a visitor in as someone else.
    if "Origin" in request.headers and not request.is_json:
        raise Forbidden("Content-Type: must be application/json")
    invite = await board().access.redeem(Kind.BROWSER_CODE, (await body(Redemption)).code)
    response = json_response({"owner": invite.owner})
    set_cookie(response, invite.owner, invite.login, browser_origin())
    return response


@signin.post("/code")
async def code() -> Response:
    access, redemption = board().access, await body(Redemption)
    invite = await access.redeem(Kind.MACHINE_CODE, redemption.code)
    token = access.issue(Kind.TOKEN, invite.owner, invite.login, redemption.machine[:60])
    access.admit(Kind.TOKEN, token)
    return json_response({"token": token, "owner": invite.owner})


@signin.post("/invites")
async def invite() -> Response:
    me, access = person(), board().access
    return json_response(
        {
            "browser_code": access.issue(Kind.BROWSER_CODE, me.owner, me.login),
            "machine_code": access.issue(Kind.MACHINE_CODE, me.owner, me.login),
            "expires_in": INVITE_LIFETIME,
        }
    )


@signin.get("/me")
async def me() -> Response:
    credential, team = caller(), board().settings.standup_team
    return json_response({"owner": credential.owner, "person": credential.is_person, "team": team})


@signin.get("/tokens")
async def tokens() -> Response:
    records = board().access.tokens_of(person().owner)
    return json_response({"tokens": [record._asdict() for record in records]})


@signin.delete("/tokens/<token_id>")
async def revoke(token_id: str) -> Response:
    """A person revokes any of their tokens. A token revokes only itself, as `current`."""
    if token_id == "current":
        await board().access.revoke(caller().owner, caller().id)
    else:
        await board().access.revoke(person().owner, token_id)
    board().hub.recheck()
    return no_content()


@signin.route("/logout", methods=["GET", "POST"])
async def logout() -> Redirect:
    if request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
        raise Forbidden("sign out from the board's own page")
    try:
        cookie = board().access.admit(Kind.COOKIE, request.cookies.get(cookie_name(), ""))
    except Refusal:
        pass
    else:
        await board().access.sign_out(cookie)
        board().hub.recheck()
    response = redirect("/", 303)
    response.delete_cookie(cookie_name())
    return response
