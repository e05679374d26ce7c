"""The roster, live: a snapshot, and then every change."""

from collections.abc import Iterator

from pydantic_core import to_json
from quart import Blueprint, Response, request

from board.alerts import Alert
from board.core import Board
from board.presence.rows import Row
from board.web.context import board, caller, event_stream, json_response
from board.web.hub import CHUNK, Viewer, frame

stream = Blueprint("stream", __name__)


@stream.get("/stream")
async def follow() -> Response:
    here, viewer = board(), Viewer(caller(), request.args.get("repo") or None)
    here.hub.check_room(viewer.owner)
    topic = here.roster.scope(viewer.owner)
    return event_stream(here.hub.stream(topic, viewer, lambda: _opening(here, viewer)))


@stream.get("/snapshot")
async def snapshot() -> Response:
    """The stream's first event alone, for one look, or for polling through a proxy that buffers."""
    pieces = _snapshot(board(), caller().owner, request.args.get("repo") or None)
    return json_response(b"".join(pieces))


def push(here: Board, before: Row | None, after: Row | None) -> None:
    row = after or before
    assert row is not None
    key = row.session.key
    viewers = here.hub.viewers(here.roster.scope(key.owner))
    if not viewers:
        return
    gone = frame("gone", to_json(key._asdict()))
    own, others = frame("session", row.for_owner), frame("session", row.for_others)
    for viewer in viewers:
        if after and after.is_in(viewer.repo):
            viewer.offer(key, own if viewer.owner == key.owner else others)
        elif before and before.is_in(viewer.repo):
            viewer.offer(key, gone)


def push_alert(here: Board, alert: Alert, standing: bool) -> None:
    data = frame("alert" if standing else "alert_gone", to_json(alert))
    for viewer in here.hub.viewers(here.roster.scope(alert.owner)):
        if alert.is_in(viewer.repo):
            viewer.offer(("alert", alert.id), data)


def _opening(here: Board, viewer: Viewer) -> Iterator[bytes]:
    pieces = _snapshot(here, viewer.owner, viewer.repo)
    held = b"event: snapshot\ndata: " + next(pieces)
    for piece in pieces:
        yield held
        held = piece
    yield held + b"\n\n"


def _snapshot(here: Board, owner: str, repo: str | None) -> Iterator[bytes]:
    """In pieces: a thousand viewers that reconnect at once must not each hold a whole copy."""
    about = {
        "now": here.clock(),
        "owner": owner,
        "team": here.settings.standup_team,
        "alerts": here.alerts.seen_by(owner, repo),
    }
    piece = bytearray(to_json(about)[:-1] + b',"sessions":[')
    for number, row in enumerate(here.roster.rows(owner, repo)):
        piece += b"," if number else b""
        piece += row.seen_by(owner)
        if len(piece) >= CHUNK:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece + b"]}")
