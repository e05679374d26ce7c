"""Who sent a request. Quart's routes, the fast writes and MCP all ask `authenticate`."""

from hypercorn.typing import WWWScope
from werkzeug.sansio.http import parse_cookie

from board.auth.signing import Credential, Kind
from board.core import Services
from board.errors import Forbidden, Unauthorized
from board.settings import Settings


def authenticate(
    board: Services, scope: WWWScope, bearer: Kind = Kind.TOKEN, cookies: bool = True
) -> Credential:
    """Return the request's credential: the kind `bearer` in its header, or else its cookie."""
    token = bearer_token(scope)
    if token is not None:
        return board.access.admit(bearer, token)
    if not cookies:
        raise Unauthorized("send the header Authorization: Bearer <token>")
    cookie = cookie_of(board.settings, scope)
    if not cookie:
        raise Unauthorized("sign in, or send the header Authorization: Bearer <token>")
    credential = board.access.admit(Kind.COOKIE, cookie)
    # The cookie names the origin that it was given at, which holds behind any proxy.
    is_read = scope.get("method") in ("GET", "HEAD")
    if not is_read and _header(scope, b"origin") != credential.label:
        raise Forbidden(
            f"Origin: a write by cookie must come from the page at {credential.label}, "
            "where this browser signed in; use that address, or sign out and in again"
        )
    return credential


def bearer_token(scope: WWWScope) -> str | None:
    """Return the token of an Authorization header. A proxy's own scheme is no concern of ours."""
    scheme, _, token = (_header(scope, b"authorization") or "").partition(" ")
    if scheme.lower() != "bearer":
        return None
    return token.strip()


def cookie_name(settings: Settings) -> str:
    """Name the cookie by port: browsers share cookies between ports, and two boards must not."""
    return f"standup_{settings.port}"


def cookie_of(settings: Settings, scope: WWWScope) -> str:
    # HTTP/2 may send each cookie in a header of its own.
    header = b"; ".join(value for name, value in scope["headers"] if name == b"cookie")
    return parse_cookie(header.decode("latin-1")).get(cookie_name(settings), "")


def _header(scope: WWWScope, wanted: bytes) -> str | None:
    for name, value in scope["headers"]:
        if name == wanted:
            return value.decode("latin-1")
    return None
