"""Every error is JSON."""

import logging

from pydantic_core import to_json
from quart import Blueprint, Response
from werkzeug.exceptions import HTTPException

from board.errors import Refusal
from board.web.context import json_response

errors = Blueprint("errors", __name__)
log = logging.getLogger(__name__)

_EXPLANATIONS = {
    404: "there is no such route",
    405: "this route does not take that method",
    408: "body: it did not arrive in time",
    413: "body: larger than the limit of 1 MiB",
}


def explain(error: Exception) -> tuple[int, bytes]:
    if isinstance(error, Refusal):
        return error.status, to_json({"error": str(error), **error.details})
    if isinstance(error, HTTPException) and error.code:
        return error.code, to_json({"error": _EXPLANATIONS.get(error.code, error.name.lower())})
    log.error("a request failed", exc_info=error)
    return 500, to_json({"error": "the board failed; its log has the cause"})


@errors.app_errorhandler(Exception)
async def refused(error: Exception) -> Response:
    status, answer = explain(error)
    response = json_response(answer, status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, HTTPException):
        response.headers.extend(pair for pair in error.get_headers() if pair[0] == "Allow")
    return response
