"""Reading a request and answering it below Quart, where every HTTP path begins.

Quart's routes, the fast writes and MCP all get their body from `read_body`, so the limits on its
size and time are the same for all.
"""

import asyncio

from hypercorn.typing import ASGIReceiveCallable, ASGIReceiveEvent, ASGISendCallable, HTTPScope

from board.errors import TooLarge, TooSlow
from board.web.errors import Answer, explain

MAX_BODY = 2**20
BODY_TIMEOUT = 30

_TOO_LARGE = "body: larger than the limit of 1 MiB"


async def read_body(
    scope: HTTPScope, receive: ASGIReceiveCallable, send: ASGISendCallable
) -> bytes | None:
    """Return the whole body, or None if it was refused or its sender has left."""
    try:
        return await _read_within_limits(scope, receive)
    except (TooLarge, TooSlow) as refusal:
        # Hypercorn cannot finish an answer while its queue of the body's pieces is full.
        discarding = asyncio.create_task(_discard(receive))
        try:
            await send_answer(send, explain(refusal))
        finally:
            discarding.cancel()
        return None


def replaying(body: bytes, receive: ASGIReceiveCallable) -> ASGIReceiveCallable:
    """Return a `receive` that gives a body which was already read, and then later events."""
    unread: list[ASGIReceiveEvent] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> ASGIReceiveEvent:
        if unread:
            return unread.pop()
        return await receive()

    return replay


async def send_answer(send: ASGISendCallable, answer: Answer) -> None:
    headers = [
        (b"content-type", b"application/json"),
        (b"content-length", b"%d" % len(answer.json)),
    ]
    for name, value in answer.headers:
        headers.append((name.lower().encode(), value.encode()))
    await send({"type": "http.response.start", "status": answer.status, "headers": headers})
    await send({"type": "http.response.body", "body": answer.json, "more_body": False})


async def _read_within_limits(scope: HTTPScope, receive: ASGIReceiveCallable) -> bytes | None:
    headers = dict(scope["headers"])
    length = headers.get(b"content-length", b"")
    if length.isdigit() and float(length) > MAX_BODY:
        raise TooLarge(_TOO_LARGE)
    is_announced = bool(length) or b"transfer-encoding" in headers
    if scope["method"] == "GET" and scope["http_version"] == "1.1" and not is_announced:
        return b""  # There is none, and waiting to be told so would slow every read.
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT):
            while True:
                message = await receive()
                if message["type"] != "http.request":
                    return None
                body += message.get("body", b"")
                if len(body) > MAX_BODY:
                    raise TooLarge(_TOO_LARGE)
                if not message.get("more_body"):
                    return bytes(body)
    except TimeoutError:
        raise TooSlow("body: it did not arrive in time") from None


async def _discard(receive: ASGIReceiveCallable) -> None:
    while True:
        await receive()
