"""The board, as the client calls it."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from standup_client import __version__
from standup_client.api.sse import Decoder
from standup_client.api.wire import Connection, ResponseHead
from standup_client.base import config
from standup_client.base.errors import SEE_DOCTOR, Away, Failure, Refused, SignedOut, Unconfigured

TIMEOUT = 3.0
SILENCE = 40.0

Json = dict[str, Any]


class Board:
    def __init__(self, url: str, token: str = "") -> None:
        self.url = url
        try:
            self._connection = Connection(url)
        except ValueError as error:
            raise Unconfigured(f"{url!r} is not a board's address: {error}") from None
        if not (token.isascii() and token.isprintable()):
            raise Unconfigured(
                'STANDUP_TOKEN holds characters that no token has; run "standup login"'
            )
        self._headers = {"Content-Type": "application/json", "User-Agent": f"standup/{__version__}"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"

    @classmethod
    def configured(cls) -> Board:
        settings = config.require()
        return cls(settings.url, settings.token)

    def __enter__(self) -> Board:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def call(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | None = None,
        timeout: float = TIMEOUT,
    ) -> Json:
        data = b"" if body is None else encode(body)
        try:
            head, content = self._connection.request(method, path, self._headers, data, timeout)
        except OSError as error:
            raise self._away(error.strerror or str(error)) from None
        if head.status == 204:
            return {}
        if head.status not in (200, 201):
            raise self._failure(head, content)
        return self._object(content)

    def stream(self, path: str) -> Iterator[tuple[str, Json]]:
        """Events until the connection fails, which is always an exception."""
        connection, decoder = self._connection, Decoder()
        try:
            head = connection.begin("GET", path, self._headers, b"", 10)
            if head.status != 200 or "event-stream" not in head.headers.get("content-type", ""):
                raise self._failure(head, next(connection.body(head), b""))
            for chunk in connection.body(head):
                for event, data in decoder.feed(chunk):
                    if event == "denied":
                        raise self._signed_out(self._object(data))
                    yield event, self._object(data)
                connection.deadline = time.monotonic() + SILENCE
        except OSError as error:
            raise self._away(error.strerror or str(error)) from None
        finally:
            connection.close()
        raise self._away("it closed the stream")

    def _failure(self, head: ResponseHead, content: bytes) -> Failure:
        if 300 <= head.status < 400:
            return self._away(f"it redirects to {head.headers.get('location')}; use that address")
        answer = self._object(content, f"it answered {head.status}, and not as a board does")
        # A board's own 502 is about GitHub: the board itself is there.
        if (head.status >= 500 and head.status != 502) or "error" not in answer:
            return self._away(str(answer.get("error", f"it answered {head.status}")))
        if head.status == 401 and "Authorization" in self._headers:
            return self._signed_out(answer)
        return Refused(head.status, answer)

    def _object(self, content: bytes, otherwise: str = "its answer is not a board's") -> Json:
        try:
            answer = json.loads(content)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise self._away(otherwise)
        return answer

    def _signed_out(self, answer: Json) -> SignedOut:
        return SignedOut(
            f"the board at {self.url} refused this token ({answer.get('error')}); "
            'run "standup login"'
        )

    def _away(self, reason: str) -> Away:
        return Away(f"cannot reach the board at {self.url} ({reason}); {SEE_DOCTOR}")


def encode(body: object) -> bytes:
    return json.dumps(body, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")


def session_path(session_id: str, action: str = "") -> str:
    return f"/sessions/{quote(session_id, safe='', errors='replace')}{action and '/'}{action}"


def with_repo(path: str, repo: str | None) -> str:
    return f"{path}?repo={quote(repo, safe='', errors='replace')}" if repo else path
