"""What every route needs: the board, the caller, the body and a JSON answer."""

from collections.abc import AsyncIterator
from contextvars import ContextVar

from pydantic_core import to_json
from quart import Request, Response

from board.auth.signing import Credential
from board.core import Services
from board.errors import Forbidden
from board.web.bodies import Model, parse
from board.web.credentials import authenticate

# Quart's proxies cost a few microseconds for each attribute, which the hot routes would feel.
current: ContextVar[tuple[Services, Request]] = ContextVar("current")


def board() -> Services:
    return current.get()[0]


def caller() -> Credential:
    here, request = current.get()
    return authenticate(here, request.scope)


def person() -> Credential:
    credential = caller()
    if not credential.is_person:
        raise Forbidden("only a person who is signed in on the page can do this, not a token")
    return credential


async def body(model: type[Model]) -> Model:
    raw = await current.get()[1].get_data(cache=False, as_text=False, parse_form_data=False)
    return parse(model, raw)


def json_response(value: object, status: int = 200) -> Response:
    """Bytes are taken to be JSON already."""
    data = value if isinstance(value, bytes) else to_json(value)
    return Response(data, status, content_type="application/json")


def no_content() -> Response:
    return Response(b"", 204)


def event_stream(frames: AsyncIterator[bytes]) -> Response:
    headers = {"Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"}
    response = Response(frames, headers=headers, content_type="text/event-stream")
    response.timeout = None
    return response
