"""Every error is JSON."""

from quart import Blueprint, Response
from werkzeug.exceptions import HTTPException

from board.errors import Refusal
from board.web.context import json_response

errors = Blueprint("errors", __name__)

_EXPLANATIONS = {
    404: "there is no such route",
    405: "this route does not take that method",
    408: "body: it did not arrive in time",
    413: "body: larger than the limit of 1 MiB",
    500: "the board failed; its log has the cause",
}


@errors.app_errorhandler(Refusal)
async def refused(error: Refusal) -> Response:
    response = json_response({"error": str(error), **error.details}, error.status)
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


@errors.app_errorhandler(HTTPException)
async def failed(error: HTTPException) -> Response:
    status = error.code or 500
    response = json_response({"error": _EXPLANATIONS.get(status, error.name.lower())}, status)
    response.headers.extend(pair for pair in error.get_headers() if pair[0] == "Allow")
    return response
