"""Invites become cookies and tokens here."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from pydantic import Field
from quart import Blueprint, Response, redirect, request
from werkzeug.wrappers import Response as Redirect

from board import host
from board.auth.access import MAX_LENGTH
from board.auth.browsers import browser_name
from board.auth.origins import browser_origin, client_behind, is_foreign
from board.auth.signing import COOKIE_LIFETIME, Credential, Identity, Kind
from board.errors import Conflict, Forbidden, Invalid, Unauthorized
from board.fields import Text, Value
from board.settings import LOCAL_OWNER
from board.web.context import board, body, json_response
from board.web.credentials import cookie_name, cookie_of

signin = Blueprint("signin", __name__, url_prefix="/auth")


class Redemption(Value):
    code: Annotated[str, Field(max_length=MAX_LENGTH)]
    machine: Text = ""
    # The person has agreed to leave the owner as whom this browser is signed in.
    switch: bool = False


def count_attempt() -> None:
    peer = (request.scope.get("client") or ("",))[0]
    board().access.throttle.count(request.path, peer, client_behind(peer, request.headers))


def set_cookie(response: Response | Redirect, name: str, value: str, origin: str, age: int) -> None:
    forced = board().settings.cookie_secure
    secure = origin.startswith("https:") if forced is None else forced
    response.set_cookie(name, value, max_age=age, secure=secure, httponly=True, samesite="Lax")


async def sign_in(response: Response | Redirect, holder: Identity, origin: str) -> None:
    """Give the browser a cookie, and end any that it holds for another owner."""
    browser = browser_name(request.headers.get("User-Agent", ""))
    cookie = await board().access.grant_cookie(holder, origin, browser, _held_cookie())
    board().hub.recheck()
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
    redemption = await _redemption()
    with _explaining_failure(redemption):
        invite = board().access.admit(Kind.BROWSER_CODE, redemption.code.strip())
        held = _held_cookie()
        if held and held.owner != invite.owner and not redemption.switch:
            raise Conflict(
                f"this link is for {invite.owner}, and this browser is signed in as {held.owner}",
                owner=invite.owner,
                current=held.owner,
            )
        await board().access.redeem(invite)
    response = json_response({"owner": invite.owner})
    await sign_in(response, invite.identity, origin)
    return response


@signin.post("/code")
async def code() -> Response:
    redemption = await _redemption()
    with _explaining_failure(redemption):
        invite = board().access.admit(Kind.MACHINE_CODE, redemption.code.strip())
        await board().access.redeem(invite)
    token = await board().access.grant_token(invite.identity, redemption.machine)
    return json_response({"token": token, "owner": invite.owner})


@signin.route("/logout", methods=["GET", "POST"])
async def logout() -> Redirect:
    cookie = _held_cookie()
    if is_foreign(request.scheme, request.headers, cookie.label if cookie else None):
        raise Forbidden("sign out from the board's own page")
    if cookie:
        await board().access.devices.revoke(cookie.owner, cookie.id)
        board().hub.recheck()
    response = redirect("/", 303)
    response.delete_cookie(cookie_name(board().settings))
    return response


def _held_cookie() -> Credential | None:
    try:
        return board().access.admit(Kind.COOKIE, cookie_of(board().settings, request.scope))
    except Unauthorized:
        return None


async def _redemption() -> Redemption:
    try:
        return await body(Redemption)
    except Invalid:
        count_attempt()
        raise


@contextmanager
def _explaining_failure(redemption: Redemption) -> Iterator[None]:
    """Count a failed invite, and say how the host makes another for the same person.

    Only failures count, so that strangers behind the same proxy cannot lock an invite out.
    """
    try:
        yield
    except Unauthorized as refusal:
        count_attempt()
        owner = board().access.owner_named_in(redemption.code.strip())
        # A teammate who was handed the host's link must not be told to ask for another.
        if owner and owner != LOCAL_OWNER:
            refusal.details.update(owner=owner, remedy=host.invite_command(owner))
        raise
