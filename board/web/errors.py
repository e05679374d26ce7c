"""Every error is JSON, on every HTTP path."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from pydantic_core import to_json
from quart import Blueprint, Response
from werkzeug.exceptions import HTTPException

from board.errors import Refusal

errors = Blueprint("errors", __name__)
log = logging.getLogger(__name__)

_EXPLANATIONS = {
    404: "there is no such route",
    405: "this route does not take that method",
}


class Answer(NamedTuple):
    status: int
    json: bytes
    headers: Sequence[tuple[str, str]] = ()


def explain(error: Exception) -> Answer:
    """Return what the caller is told of an error. One that nobody expected is logged."""
    if isinstance(error, Refusal):
        return Answer(error.status, to_json({"error": str(error), **error.details}), error.headers)
    if isinstance(error, HTTPException) and error.code:
        message = _EXPLANATIONS.get(error.code, error.name.lower())
        allowed = [pair for pair in error.get_headers() if pair[0] == "Allow"]
        return Answer(error.code, to_json({"error": message}), allowed)
    log.error("a request failed", exc_info=error)
    return Answer(500, to_json({"error": "the board failed; its log has the cause"}))


@errors.app_errorhandler(Exception)
async def refused(error: Exception) -> Response:
    answer = explain(error)
    return Response(
        answer.json, answer.status, dict(answer.headers), content_type="application/json"
    )
