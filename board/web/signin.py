"""Invites become cookies and tokens here."""

from contextlib import suppress
from typing import Annotated

from pydantic import Field
from quart import Blueprint, Response, redirect, request
from werkzeug.wrappers import Response as Redirect

from board.auth.access import MAX_LENGTH
from board.auth.origins import browser_origin, client_behind, is_foreign
from board.auth.signing import COOKIE_LIFETIME, INVITE_LIFETIME, Credential, Kind
from board.errors import Forbidden, Invalid, Unauthorized
from board.fields import Text, Value
from board.web.context import board, body, caller, json_response, no_content, person
from board.web.credentials import cookie_name

signin = Blueprint("signin", __name__, url_prefix="/auth")


class Redemption(Value):
    code: Annotated[str, Field(max_length=MAX_LENGTH)]
    machine: Text = ""


def count_attempt() -> None:
    peer = (request.scope.get("client") or ("",))[0]
    board().access.throttle.count(request.path, peer, client_behind(peer, request.headers))


def set_cookie(response: Response | Redirect, name: str, value: str, origin: str, age: int) -> None:
    forced = board().settings.cookie_secure
    secure = origin.startswith("https:") if forced is None else forced
    response.set_cookie(name, value, max_age=age, secure=secure, httponly=True, samesite="Lax")


def sign_in(response: Response | Redirect, owner: str, login: str | None, origin: str) -> None:
    cookie = board().access.issue(Kind.COOKIE, owner, login, origin)
    set_cookie(response, cookie_name(board().settings), cookie, origin, COOKIE_LIFETIME)


@signin.after_request
async def uncached(response: Response) -> Response:
    response.headers["Cache-Control"] = "no-store"
    return response


@signin.post("/link")
async def link() -> Response:
    # Another site's form cannot send this type, so it cannot sign a visitor in as someone else.
    if "Origin" in request.headers and not request.is_json:
        raise Forbidden("Content-Type: must be application/json")
    origin = browser_origin(request.scheme, request.headers)
    invite, _ = await _redeem(Kind.BROWSER_CODE)
    response = json_response({"owner": invite.owner})
    sign_in(response, invite.owner, invite.login, origin)
    return response


@signin.post("/code")
async def code() -> Response:
    invite, machine = await _redeem(Kind.MACHINE_CODE)
    token = await board().access.grant(invite.owner, invite.login, machine)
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
    cookie = None
    with suppress(Unauthorized):
        cookie = board().access.admit(
            Kind.COOKIE, request.cookies.get(cookie_name(board().settings), "")
        )
    if is_foreign(request.scheme, request.headers, cookie.label if cookie else None):
        raise Forbidden("sign out from the board's own page")
    if cookie:
        await board().access.sign_out(cookie)
        board().hub.recheck()
    response = redirect("/", 303)
    response.delete_cookie(cookie_name(board().settings))
    return response


async def _redeem(kind: Kind) -> tuple[Credential, str]:
    """Only failures count, so that strangers behind the same proxy cannot lock an invite out."""
    try:
        redemption = await body(Redemption)
        return await board().access.redeem(kind, redemption.code), redemption.machine
    except (Invalid, Unauthorized):
        count_attempt()
        raise
