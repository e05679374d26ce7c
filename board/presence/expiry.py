"""A row that outlives its TTL, and its return. A laptop sleeps longer than that most nights."""

from board.presence import rivals
from board.presence.ledger import Ledger
from board.presence.model import AGENT, DONE, PARKED, Key, Session
from board.presence.states import Lifetimes, has_expired


def sweep(ledger: Ledger, now: float, lifetimes: Lifetimes) -> None:
    """Expires each session that has outlived its TTL."""
    overdue = [each.key for each in ledger.everything() if has_expired(each, now, lifetimes)]
    for key in overdue:
        # It is read again, because a subagent may have just gone with its parent.
        session = ledger.stored(key)
        if session and has_expired(session, now, lifetimes) and not _is_kept(ledger, session):
            expire(ledger, session)


def expire(ledger: Ledger, session: Session) -> None:
    """Takes a session out of sight, with its subagents if a relay has vouched for it.

    A relay can tell all the rest again, so they are kept only for what they said of themselves.
    """
    if session.expired or session.vouched_at is None or session.type not in (AGENT, DONE):
        ledger.remove(session.key)
        return
    children = [ledger.require(key) for key in ledger.children(session.key)]
    family = [session, *(child for child in children if child.type != PARKED)]
    is_worth_keeping = any(map(_has_spoken, family))
    for member in family:
        if is_worth_keeping:
            ledger.put(member._replace(expired=True, last_prompt=None, title=None, files={}))
        else:
            ledger.remove(member.key)


def recall(ledger: Ledger, key: Key, now: float) -> Session | None:
    """Returns the session, which is first brought back if it has expired.

    A session and its subagents come back together, less the claims that others have made since.
    """
    session = ledger.stored(key)
    if session is None or not session.expired:
        return ledger.get(key)
    parent = session.parent and ledger.stored(session.parent)
    head = parent if parent and parent.expired else session
    _bring_back(ledger, head._replace(registered_at=now), now)
    for child in ledger.expired_children(head.key):
        _bring_back(ledger, child, now)
    return ledger.get(key)


def _bring_back(ledger: Ledger, session: Session, now: float) -> None:
    for held in session.claims:
        if holder := next(rivals.holders(ledger, held), None):
            session = rivals.lose(session, held, holder.key, now)
    ledger.put(session._replace(expired=False))


def _is_kept(ledger: Ledger, session: Session) -> bool:
    """Whether it is a subagent that lasts as long as its parent, which a relay vouches for."""
    parent = session.parent and ledger.get(session.parent)
    if parent is None or parent.vouched_at is None or session.vouched_at is not None:
        return False
    return session.type == AGENT and not session.expired


def _has_spoken(session: Session) -> bool:
    said = (session.given_name, session.goal, session.current_step, session.claims)
    return session.type == DONE or any(said)
