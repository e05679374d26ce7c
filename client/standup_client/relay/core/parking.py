"""Parking a session that hit a limit or died. No source is pushed until the board has done so."""

from __future__ import annotations

from standup_client import sharing
from standup_client.api.board import session_path
from standup_client.base.config import FACTS
from standup_client.git.snapshot import Snapshot
from standup_client.relay.core import posts
from standup_client.relay.core.effects import GatherHandoff
from standup_client.relay.core.events import HandoffGathered, SnapshotPushed
from standup_client.relay.core.session import Session
from standup_client.relay.core.state import State
from standup_client.relay.requests import Enqueue


def gather_if_wanted(state: State, session: Session) -> None:
    parking, session_id = session.parking, session.session_id
    if parking is None or parking.handoff or session_id in state.gathering:
        return
    state.gathering.add(session_id)
    has_crashed = session.ending and session.ending.crashed
    transcript = None if has_crashed else session.origin.transcript
    root = session.where.root
    order = GatherHandoff(
        session_id, parking.since, parking.reason, root, session.agent, transcript
    )
    own_choice = session.origin.settings.carry
    carries = state.settings.carry if own_choice is None else own_choice
    if carries:
        order = order._replace(written=tuple(session.where.edited.get(root, ())))
    state.effects.append(order)


def handoff_gathered(state: State, event: HandoffGathered) -> None:
    state.gathering.discard(event.session_id)
    session = state.sessions.get(event.session_id)
    if session is None:
        return
    if session.parking and session.parking.since == event.since:
        if event.other_cause:
            session.was_not_limited(event.other_cause)
        else:
            session.parking = session.parking._replace(
                handoff=event.handoff, snapshot=event.snapshot
            )
    state.changed(session)


def board_has_parked(state: State, session: Session, snapshot: Snapshot | None) -> None:
    posts.carry(state, session.session_id, session.consent, snapshot, state.settings.login.url)


def push_snapshots(state: State) -> None:
    login = state.settings.login
    for session_id in state.carries.keys() - state.pushing:
        order = state.carries[session_id]
        if order.login.url == login.url and _board_has_heard_all(state, session_id):
            state.pushing.add(session_id)
            state.effects.append(order._replace(login=login))


def snapshot_pushed(state: State, event: SnapshotPushed) -> None:
    session_id = event.session_id
    state.pushing.discard(session_id)
    order = state.carries.get(session_id)
    if order is None or order.snapshot.commit != event.commit:
        return  # The session was parked again meanwhile.
    if event.is_postponed:
        return
    del state.carries[session_id]
    state.must_save = True
    if event.handoff:
        body: dict[str, object] = {"handoff": sharing.public(event.handoff, FACTS)}
        route = session_path(session_id, "snapshot")
        posts.enqueue(state, Enqueue(session_id, order.source.root, route, body, order.source.repo))


def _board_has_heard_all(state: State, session_id: str) -> bool:
    """Whether nothing of the session is still to be sent, which might take its work up again."""
    outgoing = state.outgoing
    return not (
        session_id in outgoing.unsent
        or any(sent.session.session_id == session_id for sent in outgoing.in_flight or ())
        or any(post.request.session_id == session_id for post in posts.waiting(state))
    )
