"""The two writes that agents make all day, and a lane that takes them past Quart.

Quart's tasks and contexts cost more than either write does, commit included. The lane takes only
the plain case, a bearer token and a body of a known size. All else goes through the routes.
"""

import asyncio
from collections.abc import Awaitable, Callable

from hypercorn.typing import ASGIReceiveCallable, ASGISendCallable, HTTPScope
from pydantic_core import to_json
from quart import Blueprint, Response
from werkzeug.exceptions import RequestTimeout

from board.auth.signing import Credential, Kind
from board.core import Board
from board.errors import Refusal
from board.presence import posts
from board.presence.inputs import Batch, Post
from board.web.bodies import BODY_TIMEOUT, MAX_BODY, parse
from board.web.context import board, body, caller, json_response
from board.web.errors import explain

writes = Blueprint("writes", __name__)


async def _upsert(here: Board, owner: str, post: Post) -> bytes:
    row = await here.roster.write(owner, lambda ledger, now: posts.post(ledger, owner, post, now))
    return row.for_owner


async def _events(here: Board, owner: str, batch: Batch) -> bytes:
    return to_json(await here.roster.receive(owner, batch))


_WRITES: dict[str, Callable[[Board, str, bytes], Awaitable[bytes]]] = {
    "/sessions": lambda here, owner, data: _upsert(here, owner, parse(Post, data)),
    "/events": lambda here, owner, data: _events(here, owner, parse(Batch, data)),
}


@writes.post("/sessions")
async def upsert() -> Response:
    return json_response(await _upsert(board(), caller().owner, await body(Post)))


@writes.post("/events")
async def events() -> Response:
    return json_response(await _events(board(), caller().owner, await body(Batch)))


def admit_to_lane(here: Board, scope: HTTPScope) -> Credential | None:
    if scope["method"] != "POST" or scope["path"] not in _WRITES:
        return None
    headers = dict(scope["headers"])
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    size = headers.get(b"content-length", b"")
    if scheme != b"Bearer" or b"transfer-encoding" in headers:
        return None
    if not (size.isdigit() and len(size) < 10 and int(size) <= MAX_BODY):
        return None
    try:
        return here.access.admit(Kind.TOKEN, token.decode("latin-1"))
    except Refusal:
        return None


async def serve_in_lane(
    here: Board, owner: str, scope: HTTPScope, receive: ASGIReceiveCallable, send: ASGISendCallable
) -> None:
    try:
        data = await _body(receive)
        if data is None:
            return
        status, answer = 200, await _WRITES[scope["path"]](here, owner, data)
    except Exception as error:
        status, answer = explain(error)
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(answer))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": answer, "more_body": False})


async def _body(receive: ASGIReceiveCallable) -> bytes | None:
    """None if the caller hung up first."""
    pieces = []
    try:
        async with asyncio.timeout(BODY_TIMEOUT):
            while (message := await receive())["type"] == "http.request":
                pieces.append(message["body"])
                if not message.get("more_body"):
                    return b"".join(pieces)
    except TimeoutError:
        raise RequestTimeout from None
    return None
