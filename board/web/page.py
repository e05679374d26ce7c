"""The routes that need no credential and hold no data."""

from quart import Blueprint, Response, render_template

from board import __version__
from board.web.context import board, json_response

page = Blueprint("page", __name__)

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; worker-src 'self'; manifest-src 'self'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


@page.get("/")
async def index() -> Response:
    return Response(await render_template("index.html", version=__version__), headers=_HEADERS)


@page.get("/healthz")
async def healthz() -> Response:
    await board().roster.check()
    await board().database.check()
    return json_response({"status": "ok"})


@page.get("/config")
async def config() -> Response:
    settings = board().settings
    return json_response(
        {
            "github_client_id": settings.github_client_id,
            "github_url": settings.github_url,
            "version": __version__,
        }
    )
