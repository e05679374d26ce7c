"""The roster, live: a snapshot, and then every change."""

from collections.abc import Iterator

from pydantic_core import to_json
from quart import Blueprint, Response, request

from board import __version__
from board.alerts import Alert
from board.core import Services
from board.presence.counts import Counts, count_alike
from board.presence.model import SessionState
from board.presence.rows import Row
from board.presence.views import words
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
    here = board()
    counts = _counts_for(here, caller().owner, request.args.get("repo") or None)
    is_for_agent = request.args.get("for") == "agent"
    return json_response(b"".join(_snapshot(here, counts, is_for_agent)))


def push(here: Services, before: Row | None, after: Row | None) -> None:
    row = after or before
    assert row is not None
    key = row.session.key
    viewers = here.hub.viewers(here.roster.scope(key.owner))
    if not viewers:
        return
    gone = frame("gone", to_json(key._asdict()))
    changed: dict[bool, bytes] = {}
    for viewer in viewers:
        if after and after.is_in(viewer.repo):
            is_own = viewer.owner == key.owner
            if is_own not in changed:
                changed[is_own] = frame("session", after.with_view(is_own))
            viewer.offer(key, changed[is_own])
        elif before and before.is_in(viewer.repo):
            viewer.offer(key, gone)
    if not count_alike(before, after):
        for counts in {viewer.counts for viewer in viewers if viewer.counts}:
            counts.update(before, after)
        _push_counts(here, key.owner)


def push_alert(here: Services, alert: Alert, is_open: bool) -> None:
    data = frame("alert" if is_open else "alert_gone", to_json(_with_words(alert)))
    for viewer in here.hub.viewers(here.roster.scope(alert.owner)):
        if alert.is_in(viewer.repo):
            viewer.offer(("alert", alert.id), data)
    _push_counts(here, alert.owner)


def push_upgrades(here: Services, owner: str) -> None:
    data = frame("upgrades", to_json({"upgrades": here.versions.advice_for(owner)}))
    for viewer in here.hub.viewers(here.roster.scope(owner)):
        if viewer.owner == owner:
            viewer.offer("upgrades", data)


def _push_counts(here: Services, owner: str) -> None:
    """Sends the counts to each viewer in this owner's scope for whom they have changed."""
    frames: dict[Counts, bytes] = {}
    for viewer in here.hub.viewers(here.roster.scope(owner)):
        if viewer.counts is None:
            continue
        if viewer.counts not in frames:
            frames[viewer.counts] = _counts_frame(here, viewer.counts)
        if viewer.counts_frame != frames[viewer.counts]:
            viewer.counts_frame = frames[viewer.counts]
            viewer.offer("counts", viewer.counts_frame)


def _counts_frame(here: Services, counts: Counts) -> bytes:
    alerts = here.alerts.seen_by(counts.owner, counts.repo)
    return frame("counts", to_json(counts.as_json(len(alerts))))


def _counts_for(here: Services, owner: str, repo: str | None) -> Counts:
    """Viewers who see the same rows share their counts, so that a change is counted once."""
    for viewer in here.hub.viewers(here.roster.scope(owner)):
        if viewer.counts and (viewer.owner, viewer.repo) == (owner, repo):
            return viewer.counts
    return Counts(owner, repo, here.roster.rows(owner, repo))


def _with_words(alert: Alert) -> dict[str, object]:
    facts = [alert.title, alert.waiting_for, alert.repo, alert.repo_id, alert.owner]
    return {**vars(alert), "words": words(facts, SessionState.NEEDS_YOU)}


def _opening(here: Services, viewer: Viewer) -> Iterator[bytes]:
    viewer.counts = _counts_for(here, viewer.owner, viewer.repo)
    viewer.counts_frame = _counts_frame(here, viewer.counts)
    pieces = _snapshot(here, viewer.counts)
    held = b"event: snapshot\ndata: " + next(pieces)
    for piece in pieces:
        yield held
        held = piece
    yield held + b"\n\n"


def _snapshot(here: Services, counts: Counts, is_for_agent: bool = False) -> Iterator[bytes]:
    """In pieces: a thousand viewers that reconnect at once must not each hold a whole copy."""
    owner, repo = counts.owner, counts.repo
    alerts = here.alerts.seen_by(owner, repo)
    about = {
        "now": here.clock(),
        "owner": owner,
        "team": here.settings.standup_team,
        "version": __version__,
        "upgrades": here.versions.advice_for(owner),
        "counts": counts.as_json(len(alerts)),
        "alerts": [_with_words(alert) for alert in alerts],
    }
    piece = bytearray(to_json(about)[:-1] + b',"sessions":[')
    for number, row in enumerate(here.roster.rows(owner, repo)):
        piece += b"," if number else b""
        piece += row.with_view(is_own=row.session.owner == owner and not is_for_agent)
        if len(piece) >= CHUNK:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece + b"]}")
