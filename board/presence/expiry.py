"""A row that outlives its TTL, and its return. A laptop sleeps longer than that most nights."""

from board.presence import rivals
from board.presence.ledger import Ledger
from board.presence.model import AGENT, Key, Session


def expire(ledger: Ledger, session: Session) -> None:
    """A relay can tell all the rest again, but not what the session said of itself."""
    may_return = session.type == AGENT and session.vouched_at is not None and not session.expired
    if may_return and (session.goal or session.current_step or session.claims):
        ledger.put(session._replace(expired=True, last_prompt=None, title=None, files={}))
    else:
        ledger.remove(session.key)


def recall(ledger: Ledger, key: Key, now: float) -> Session | None:
    """The expired session, less the claims that others have made since. Not yet in the ledger."""
    session = ledger.stored(key)
    if session is None or not session.expired:
        return None
    for held in session.claims:
        if holder := next(rivals.holders(ledger, held), None):
            session = rivals.lose(session, held, holder.key, now)
    return session._replace(expired=False)
