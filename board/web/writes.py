"""The two writes that agents make all day, and a fast path that takes them past Quart.

Quart's tasks and contexts cost more than either write does, commit included. The fast path takes
only requests with a bearer token, and leaves the rest to the routes.
"""

from collections.abc import Awaitable, Callable

from hypercorn.typing import HTTPScope
from pydantic_core import to_json
from quart import Blueprint, Response

from board.core import Services
from board.presence import posts
from board.presence.inputs import Batch, Post
from board.web.bodies import parse
from board.web.context import board, body, caller, json_response
from board.web.credentials import authenticate, bearer_token
from board.web.errors import Answer, explain

writes = Blueprint("writes", __name__)


async def _upsert(here: Services, owner: str, post: Post) -> bytes:
    row = await here.roster.write(owner, lambda ledger, now: posts.post(ledger, owner, post, now))
    return row.for_owner


async def _events(here: Services, owner: str, batch: Batch) -> bytes:
    return to_json(await here.roster.receive(owner, batch))


_WRITES: dict[str, Callable[[Services, str, bytes], Awaitable[bytes]]] = {
    "/sessions": lambda here, owner, data: _upsert(here, owner, parse(Post, data)),
    "/events": lambda here, owner, data: _events(here, owner, parse(Batch, data)),
}


@writes.post("/sessions")
async def upsert() -> Response:
    return json_response(await _upsert(board(), caller().owner, await body(Post)))


@writes.post("/events")
async def events() -> Response:
    return json_response(await _events(board(), caller().owner, await body(Batch)))


def is_fast_write(scope: HTTPScope) -> bool:
    is_write = scope["method"] == "POST" and scope["path"] in _WRITES
    return is_write and bearer_token(scope) is not None


async def serve_fast_write(here: Services, scope: HTTPScope, data: bytes) -> Answer:
    try:
        owner = authenticate(here, scope).owner
        return Answer(200, await _WRITES[scope["path"]](here, owner, data))
    except Exception as error:
        return explain(error)
