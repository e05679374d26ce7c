"""What the passing of time does to a session."""

from typing import NamedTuple

from board.presence.model import AGENT, DONE, PARKED, Session, SessionState

OFFLINE_AFTER = 60
IDLE_AFTER = 30 * 60
DORMANT_AFTER = 4 * 3600

_NEVER_FOLDED = {
    SessionState.PARKED,
    SessionState.NEEDS_YOU,
    SessionState.WORKING,
    SessionState.WAITING,
}


class ShownState(NamedTuple):
    state: SessionState
    since: float
    dormant: bool


class Lifetimes(NamedTuple):
    live: float
    parked: float


def shown_state_of(session: Session, now: float) -> ShownState:
    state, since = _state_of(session, now)
    foldable = state not in _NEVER_FOLDED
    return ShownState(state, since, foldable and now - session.active_at > DORMANT_AFTER)


def _state_of(session: Session, now: float) -> tuple[SessionState, float]:
    if session.type != AGENT and session.type in (DONE, PARKED):
        return SessionState(session.type), session.state_since
    if session.vouched_at is None:
        # Silence is no answer to a question.
        if now - session.registered_at > IDLE_AFTER and session.state is not SessionState.NEEDS_YOU:
            return SessionState.IDLE, session.registered_at
    elif now - session.vouched_at > OFFLINE_AFTER:
        return SessionState.OFFLINE, session.vouched_at
    if session.state is SessionState.YOUR_TURN and now - session.state_since > IDLE_AFTER:
        return SessionState.IDLE, session.state_since
    return session.state, session.state_since


def has_expired(session: Session, now: float, lifetimes: Lifetimes) -> bool:
    if session.vouched_at is not None and now - session.vouched_at <= OFFLINE_AFTER:
        return False
    lifetime = lifetimes.parked if session.type == PARKED or session.expired else lifetimes.live
    return now - session.registered_at > lifetime
