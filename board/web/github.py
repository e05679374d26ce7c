"""Signing in with GitHub: the browser's flow, and the last step of a machine's."""

import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, Annotated
from urllib.parse import parse_qsl, urlencode, urlsplit

from pydantic import Field
from quart import Blueprint, Quart, Response, redirect, request
from werkzeug.wrappers import Response as Redirect

from board.auth.origins import browser_origin, origin_of
from board.auth.signing import STATE_LIFETIME, Credential, Identity, Kind
from board.core import Services
from board.errors import Forbidden, Invalid, NotFound, Refusal, Unauthorized
from board.fields import MAX_TEXT, Text, Value
from board.web.context import board, body, json_response
from board.web.credentials import cookie_name
from board.web.errors import refused
from board.web.signin import count_attempt, set_cookie, sign_in, uncached

if TYPE_CHECKING:
    from board.auth.github import Account, GitHub

# Marks a sign-in that was sent on to the board's own address, so that it is sent on only once.
MOVED = "moved"
# A cookie holds 4 KB.
MAX_QUERY = 1500

github = Blueprint("github", __name__, url_prefix="/auth")
github.after_request(uncached)


class Exchange(Value):
    github_token: Annotated[str, Field(pattern=r"^[!-~]+$", max_length=MAX_TEXT)]
    machine: Text = ""


@asynccontextmanager
async def layer(app: Quart, board: Services) -> AsyncIterator[None]:
    app.register_blueprint(github)
    yield


@github.before_request
async def guard() -> None:
    if not board().settings.github_client_id:
        raise NotFound('this board has no GitHub sign-in; ask its host for a "standup invite NAME"')
    count_attempt()


@github.errorhandler(Refusal)
async def explain(error: Refusal) -> Response | Redirect:
    """A browser goes back to the page, which has words for each reason."""
    if request.method == "GET" and "text/html" in request.headers.get("Accept", ""):
        state = _held_state()
        query = urlsplit(state.label).query if state else ""
        reason = ("error", str(error.details.get("reason", "github")))
        return redirect(_with_query("/", [*parse_qsl(query), reason]))
    return await refused(error)


@github.get("/login")
async def login() -> Redirect:
    """Send the browser to GitHub. The query is that of the page to come back to."""
    access, settings = board().access, board().settings
    page = [(name, value) for name, value in request.args.items() if name not in (MOVED, "error")]
    if len(urlencode(page)) > MAX_QUERY:
        page = []
    began_at = browser_origin(request.scheme, request.headers)
    origin = origin_of(settings.oauth_redirect_url or settings.standup_public_url) or began_at
    if origin != began_at and MOVED not in request.args:
        # GitHub sends the browser back to `origin`, where a cookie that is set here is not seen.
        return redirect(_with_query(f"{origin}/auth/login", [*page, (MOVED, "1")]))
    cookie = access.issue(Kind.STATE, "", label=_with_query(origin, page))
    query = {
        "client_id": settings.github_client_id,
        "redirect_uri": _callback_url(origin),
        "scope": "user:email",
        "state": access.admit(Kind.STATE, cookie).id,
    }
    response = redirect(f"{settings.github_url}/login/oauth/authorize?{urlencode(query)}")
    set_cookie(response, _state_cookie(), cookie, origin, STATE_LIFETIME)
    return response


@github.get("/callback")
async def callback() -> Redirect:
    origin, _, query = _departure().label.partition("?")
    code = _code()
    async with _connect() as api:
        account = await api.identify(await api.redeem(code, _callback_url(origin)))
    response = redirect(_with_query("/", parse_qsl(query)))
    await sign_in(response, _admit(account), origin)
    response.delete_cookie(_state_cookie())
    return response


@github.post("/exchange")
async def exchange() -> Response:
    offer = await body(Exchange)
    async with _connect() as api:
        await api.check_issuer(offer.github_token)
        account = await api.identify(offer.github_token)
    token = await board().access.grant_token(_admit(account), offer.machine or "standup login")
    return json_response({"token": token, "login": account.login, "email": account.email})


def _with_query(url: str, parameters: list[tuple[str, str]]) -> str:
    return f"{url}?{urlencode(parameters)}" if parameters else url


def _connect() -> AbstractAsyncContextManager["GitHub"]:
    from board.auth.github import connect  # httpx would slow every start.

    return connect(board().settings)


def _callback_url(origin: str) -> str:
    return board().settings.oauth_redirect_url or f"{origin}/auth/callback"


def _state_cookie() -> str:
    return f"{cookie_name(board().settings)}_state"


def _held_state() -> Credential | None:
    try:
        return board().access.admit(Kind.STATE, request.cookies.get(_state_cookie(), ""))
    except Unauthorized:
        return None


def _departure() -> Credential:
    """What this same browser was given when it left for GitHub."""
    state = _held_state()
    if state and state.id == request.args.get("state"):
        return state
    raise Invalid(
        "state: this browser did not start that sign-in, or took too long; sign in again",
        reason="state",
    )


def _code() -> str:
    if code := request.args.get("code"):
        return code[:200]
    error = request.args.get("error", "no code")[:60]
    if error == "access_denied":
        raise Forbidden("the sign-in was cancelled at GitHub", reason="denied")
    logging.getLogger(__name__).warning("GitHub sent a browser back with %a", error)
    raise Invalid(f"code: GitHub sent none, but {error!a}; check the OAuth app's callback URL")


def _admit(account: "Account") -> Identity:
    people = board().access.people
    if not people.allows(account.login):
        raise Forbidden(
            f"the GitHub user {account.login} is not on this board's allowlist; "
            "ask its host to add it to GITHUB_ALLOWED_USERS",
            reason="allowlist",
        )
    if people.is_removed(account.email, account.login):
        raise Forbidden(
            f"the GitHub user {account.login} was removed from this board; "
            "ask its host for an invite",
            reason="removed",
        )
    return Identity(account.email, account.login)
