"""The routes of presence."""

from urllib.parse import unquote

from quart import Blueprint, Response, request
from werkzeug.routing import BaseConverter

from board.presence import claims, parking, posts
from board.presence.inputs import (
    ClaimRequest,
    LabelRequest,
    ParkRequest,
    ReleaseRequest,
    RenameRequest,
    SnapshotRequest,
    TakeRequest,
)
from board.presence.model import Key
from board.web.context import board, body, caller, json_response, no_content

sessions = Blueprint("sessions", __name__)


class IdConverter(BaseConverter):
    """A session's id may hold slashes anywhere, which Werkzeug's `path` does not allow."""

    regex = ".+?"
    part_isolating = False
    weight = 200


@sessions.get("/sessions")
async def listing() -> Response:
    owner = caller().owner
    rows = board().roster.rows(owner, request.args.get("repo") or None)
    listed = b",".join([row.seen_by(owner) for row in rows])
    return json_response(b'{"sessions":[%b]}' % listed)


@sessions.delete("/sessions/<id:session_id>")
async def remove(session_id: str) -> Response:
    key = Key(caller().owner, session_id)
    await board().roster.change(key.owner, lambda ledger, _: posts.remove(ledger, key))
    return no_content()


@sessions.post("/sessions/<id:session_id>/name")
async def rename(session_id: str) -> Response:
    key, wanted = Key(caller().owner, session_id), await body(RenameRequest)
    row = await board().roster.write(
        key.owner, lambda ledger, _: posts.rename(ledger, key, wanted.name)
    )
    return json_response(row.for_owner)


@sessions.post("/sessions/<id:session_id>/subagents")
async def add_label(session_id: str) -> Response:
    key, label = Key(caller().owner, session_id), await body(LabelRequest)
    row = await board().roster.write(
        key.owner, lambda ledger, now: posts.add_label(ledger, key, label, now)
    )
    return json_response(row.for_owner)


@sessions.delete("/sessions/<id:session_id>/subagents/<id:agent_id>")
async def remove_label(session_id: str, agent_id: str) -> Response:
    # An id may itself hold "/subagents/". Only the path as it was sent can tell.
    owner, whole = caller().owner, f"{session_id}/subagents/{agent_id}"
    sent = request.scope["raw_path"].decode("latin-1").removeprefix("/sessions/")
    parent, found, child = sent.partition("/subagents/")
    if not found or board().roster.row(Key(owner, whole)):
        return await remove(whole)
    key = Key(owner, unquote(parent))
    await board().roster.change(
        owner, lambda ledger, _: posts.remove_label(ledger, key, unquote(child))
    )
    return no_content()


@sessions.post("/sessions/<id:session_id>/claim")
async def claim(session_id: str) -> Response:
    key, wanted = Key(caller().owner, session_id), await body(ClaimRequest)
    await board().roster.recognise(key.owner, wanted.repo_id, wanted.clone)
    row = await board().roster.write(
        key.owner, lambda ledger, now: claims.claim(ledger, key, wanted, now)
    )
    return json_response(row.for_owner)


@sessions.post("/sessions/<id:session_id>/release")
async def release(session_id: str) -> Response:
    key, freed = Key(caller().owner, session_id), await body(ReleaseRequest)
    released = await board().roster.transfer(
        key.owner, lambda ledger, now: claims.release(ledger, key, freed.item, now)
    )
    return json_response({"released": released})


@sessions.post("/sessions/<id:session_id>/park")
async def park(session_id: str) -> Response:
    key, work = Key(caller().owner, session_id), await body(ParkRequest)
    row = await board().roster.write(
        key.owner, lambda ledger, now: parking.park_by_hand(ledger, key, work, now)
    )
    return json_response(row.for_owner)


@sessions.post("/sessions/<id:session_id>/snapshot")
async def add_snapshot(session_id: str) -> Response:
    key, snapshot = Key(caller().owner, session_id), await body(SnapshotRequest)
    row = await board().roster.write(
        key.owner, lambda ledger, _: parking.add_snapshot(ledger, key, snapshot.handoff)
    )
    return json_response(row.for_owner)


@sessions.post("/sessions/<id:session_id>/take")
async def take(session_id: str) -> Response:
    owner, heir = caller().owner, await body(TakeRequest)
    await board().roster.recognise(owner, heir.repo_id, heir.clone)
    parked = await board().roster.transfer(
        owner, lambda ledger, now: parking.take(ledger, owner, session_id, heir, now)
    )
    return json_response(board().roster.render(parked).seen_by(owner))
