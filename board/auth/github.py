"""Asking GitHub who someone is. Their token is used for that, and neither kept nor logged."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Annotated, NamedTuple, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, Field, RootModel, ValidationError

from board.errors import Refusal, Unauthorized
from board.fields import Id, Text, Value
from board.settings import Settings

DEADLINE = 15
MAX_EMAIL_PAGES = 20

Shape = TypeVar("Shape", bound=BaseModel)

log = logging.getLogger(__name__)


class GitHubFailed(Refusal):
    status = 502


class Account(NamedTuple):
    login: str
    email: str


class _Grant(Value):
    """A refusal has status 200 too."""

    access_token: Annotated[str, Field(pattern=r"^[!-~]+$")] | None = None
    error: Text = "no token"


class _User(Value):
    login: Id


class _Email(Value):
    email: Id
    primary: bool = False
    verified: bool = False


class GitHub:
    def __init__(self, settings: Settings, http: httpx.AsyncClient) -> None:
        assert settings.github_client_id
        assert settings.github_client_secret
        self._id = settings.github_client_id
        self._secret = settings.github_client_secret.get_secret_value()
        self._site, self._api = settings.github_url, settings.github_api
        self._http = http

    async def redeem(self, code: str, redirect_uri: str) -> str:
        """The token that a browser's code stands for."""
        form = {"client_id": self._id, "client_secret": self._secret}
        form |= {"code": code, "redirect_uri": redirect_uri}
        response = await self._http.post(f"{self._site}/login/oauth/access_token", data=form)
        grant = _read(response, _Grant)
        if grant.access_token:
            return grant.access_token
        if grant.error == "bad_verification_code":
            raise Unauthorized("code: it is wrong, used or expired; sign in again", reason="state")
        if grant.error == "unverified_user_email":
            raise _no_email()
        raise _failed(f"refused the board's OAuth app ({grant.error[:60]})")

    async def check_issuer(self, token: str) -> None:
        """Or any other app that a person has used could sign in here as them."""
        response = await self._http.post(
            f"{self._api}/applications/{quote(self._id, safe='')}/token",
            auth=(self._id, self._secret),
            json={"access_token": token},
        )
        if response.status_code in (404, 422):
            raise Unauthorized("github_token: GitHub did not issue it to this board's OAuth app")
        if response.status_code == 401:
            raise _failed("refused the board's GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET")
        _read(response, Value)

    async def identify(self, token: str) -> Account:
        user = _read(await self._get(f"{self._api}/user", token), _User)
        url = f"{self._api}/user/emails?per_page=100"
        for _ in range(MAX_EMAIL_PAGES):
            response = await self._get(url, token)
            if _lacks_scope(response):
                break
            for entry in _read(response, RootModel[list[_Email]]).root:
                if entry.primary and entry.verified:
                    return Account(user.login, entry.email.lower())
            url = response.links.get("next", {}).get("url", "")
            if not url.startswith(f"{self._api}/"):
                break
        raise _no_email()

    async def _get(self, url: str, token: str) -> httpx.Response:
        response = await self._http.get(url, headers={"Authorization": f"Bearer {token}"})
        if response.status_code == 401:
            raise Unauthorized("github_token: GitHub does not accept it; sign in again")
        return response


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[GitHub]:
    """For one sign-in, under one deadline."""
    headers = {"Accept": "application/json", "User-Agent": "standup"}
    try:
        async with (
            asyncio.timeout(DEADLINE),
            httpx.AsyncClient(headers=headers, verify=_trust(), timeout=None) as http,
        ):
            yield GitHub(settings, http)
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        raise _failed(f"did not answer the board ({type(error).__name__})") from None


def _failed(how: str) -> GitHubFailed:
    """Logged, because a browser is told only that GitHub failed."""
    log.warning("GitHub %s", how)
    return GitHubFailed(f"GitHub {how}; try again, or ask for an invite")


@cache
def _trust() -> ssl.SSLContext:
    """Loading the certificates holds up every other request, so it happens once."""
    return httpx.create_ssl_context()


def _read(response: httpx.Response, shape: type[Shape]) -> Shape:
    if response.status_code != 200:
        raise _failed(f"answered the board with status {response.status_code}")
    try:
        return shape.model_validate_json(response.content)
    except ValidationError:
        raise _failed("gave the board an answer that is not GitHub's") from None


def _lacks_scope(response: httpx.Response) -> bool:
    """GitHub also answers 403 at a rate limit."""
    headers = response.headers
    limited = "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
    return response.status_code in (403, 404) and not limited


def _no_email() -> Unauthorized:
    return Unauthorized(
        "GitHub shows no verified primary email for this account; verify one in GitHub's settings",
        reason="email",
    )
