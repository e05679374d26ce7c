"""Parking a session that hit a limit or died. No source is pushed until the board has done so."""

from __future__ import annotations

from standup_client import sharing
from standup_client.api.board import session_path
from standup_client.base.config import FACTS
from standup_client.git.carry import Handoff
from standup_client.relay.core import posts
from standup_client.relay.core.effects import GatherHandoff, PushSnapshot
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
    state.effects.append(
        GatherHandoff(
            session_id, parking.since, parking.reason, session.where.root, session.agent, transcript
        )
    )


def handoff_gathered(state: State, event: HandoffGathered) -> None:
    state.gathering.discard(event.session_id)
    session = state.sessions.get(event.session_id)
    if session is None:
        return
    if session.parking and session.parking.since == event.since:
        if event.other_cause:
            session.was_not_limited(event.other_cause)
        else:
            session.parking = session.parking._replace(handoff=event.handoff)
    state.changed(session)


def board_has_parked(state: State, session: Session, handoff: Handoff) -> None:
    own_choice = session.origin.settings.carry
    carries = state.settings.carry if own_choice is None else own_choice
    if carries and (handoff.dirty or handoff.unpushed):
        root = session.where.root
        written = tuple(session.where.edited.get(root, ()))
        state.carries[session.session_id] = PushSnapshot(session.session_id, root, written)
        state.must_save = True


def push_snapshots(state: State) -> None:
    for session_id in state.carries.keys() - state.pushing:
        state.pushing.add(session_id)
        state.effects.append(state.carries[session_id])


def snapshot_pushed(state: State, event: SnapshotPushed) -> None:
    session_id = event.session_id
    state.pushing.discard(session_id)
    carry = state.carries.pop(session_id)
    state.must_save = True
    if event.handoff:
        body: dict[str, object] = {"handoff": sharing.public(event.handoff, FACTS)}
        posts.enqueue(
            state, Enqueue(session_id, carry.root, session_path(session_id, "snapshot"), body)
        )
