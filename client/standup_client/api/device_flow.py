"""GitHub's device flow: the user types a code into a browser, while this asks whether they have."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from standup_client.base.errors import Away, Failure
from standup_client.base.loose import Fields

TIMEOUT = 15
GRANT = "urn:ietf:params:oauth:grant-type:device_code"

_EXPIRED = 'the code expired before it was entered; run "standup login" again'
_EXPLANATIONS = {
    "access_denied": 'the sign-in was cancelled at GitHub; run "standup login" to try again',
    # GitHub's docs give both spellings.
    "expired_token": _EXPIRED,
    "token_expired": _EXPIRED,
    "device_flow_disabled": (
        'the board\'s GitHub app has no device flow; ask its host to tick "Enable Device Flow"'
    ),
}


class Challenge(NamedTuple):
    user_code: str
    page: str
    device_code: str
    interval: float
    lifetime: float


class DeviceFlow:
    def __init__(
        self, github_url: str, client_id: str, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        if not _is_web(github_url):
            raise Failure(f"the board names {github_url!r} as GitHub, which is no web address")
        self._url, self._client_id, self._sleep = github_url, client_id, sleep

    def start(self) -> Challenge:
        answer = self._post("/login/device/code", scope="user:email")
        if not (answer.text("device_code") and _is_web(answer.text("verification_uri"))):
            raise _refusal(answer)
        return Challenge(
            answer.text("user_code"),
            answer.text("verification_uri"),
            answer.text("device_code"),
            answer.number("interval") if "interval" in answer else 5,
            min(answer.number("expires_in") or 900, 3600),
        )

    def wait(self, challenge: Challenge) -> str:
        """GitHub's token. An outage does not end the wait, since the user may be halfway."""
        interval, left = max(challenge.interval, 0.1), challenge.lifetime
        failure = Failure(_EXPIRED)
        while (left := left - interval) >= 0:
            self._sleep(interval)
            try:
                answer = self._post(
                    "/login/oauth/access_token", device_code=challenge.device_code, grant_type=GRANT
                )
            except Away as outage:
                failure = outage
                continue
            if token := answer.text("access_token"):
                return token
            if answer.text("error") == "slow_down":
                interval = max(answer.number("interval") or interval + 5, interval)
            elif answer.text("error") != "authorization_pending":
                raise _refusal(answer)
            failure = Failure(_EXPIRED)
        raise failure

    def _post(self, path: str, **form: str) -> Fields:
        """By urllib, which honours the proxy that an office puts in front of GitHub."""
        data = urlencode({"client_id": self._client_id, **form}, errors="replace").encode()
        try:
            request = Request(self._url + path, data, {"Accept": "application/json"})
            try:
                response = urlopen(request, timeout=TIMEOUT)
            except HTTPError as refusal:
                response = refusal
            with contextlib.closing(response):
                answer = Fields.parse(response.read(2**16))
        except (OSError, HTTPException, ValueError) as error:
            raise self._away(str(getattr(error, "reason", error))) from None
        if not answer or response.status >= 500 or response.status == 429:
            raise self._away(f"it answered {response.status}, and not as GitHub does")
        return answer

    def _away(self, reason: str) -> Away:
        return Away(f"cannot reach GitHub at {self._url} ({reason}); try again, or use an invite")


def _is_web(url: str) -> bool:
    return url.lower().startswith(("https://", "http://")) and url.isprintable()


def _refusal(answer: Fields) -> Failure:
    error = answer.text("error")[:60] or "no reason"
    otherwise = f"GitHub refused the sign-in ({error}); ask the board's host to check its OAuth app"
    return Failure(_EXPLANATIONS.get(error, otherwise))
