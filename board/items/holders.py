"""Where items meet presence. A holder is a session, and the item is among its row's claims."""

import re

from board.items.model import Actor, Item
from board.presence import claims, posts
from board.presence.ledger import Ledger
from board.presence.model import AGENT, DONE, Claim, Key, Session, State, new_session
from board.presence.roster import Roster

MAX_DEPTH = 10


def agent(roster: Roster, key: Key) -> Actor:
    """A subagent is known by its row's parent, or by an id of the form `parent:label`."""
    parts = key.session_id.split(":")
    ancestors = [":".join(parts[:end]) for end in range(1, len(parts))]
    row = roster.row(key)
    while row and (parent := row.session.parent) and len(ancestors) < MAX_DEPTH + len(parts):
        ancestors.append(parent.session_id)
        row = roster.row(parent)
    return Actor(
        owner=key.owner, session_id=key.session_id, ancestors=tuple(dict.fromkeys(ancestors))
    )


def is_attended(roster: Roster, item: Item, now: float) -> bool:
    """Whether it is still someone's. This is read, and never written to the item."""
    if item.run:
        row = roster.row(item.run.runner)
    elif item.holder:
        rows = filter(None, map(roster.row, (item.holder, item.holder.parked)))
        row = next((row for row in rows if item.id in claimed(row.session)), None)
    else:
        return False
    if row is None:
        return False
    standing = ((row.session.parent and roster.row(row.session.parent)) or row).standing
    return standing.state is not State.OFFLINE or now - standing.since < claims.LAPSES_AFTER


def claimed(session: Session) -> set[int]:
    names = (claim.item for claim in session.claims if not claim.from_step)
    return {int(found[1]) for name in names if (found := re.fullmatch(r"item #(\d{1,12})", name))}


def mirror(ledger: Ledger, before: Item, item: Item, now: float) -> None:
    """Leaves the item among its holder's claims and nobody else's, and seats a runner's agents."""
    wanted = Claim(item=item.claim, repo=item.repo_name, repo_id=item.repo)
    for other in list(claims.holders(ledger, wanted)):
        held = [claim for claim in other.claims if claim.item == item.claim]
        ledger.put(claims.without(other, held))
    if ended := _agent_of(before):
        posts.remove(ledger, ended)
    if before.run and before.holder and not item.run:
        ledger.remove(before.holder.parked)  # Left by a worker that crashed.
    if seated := _agent_of(item) if item.run else item.holder:
        session = _seat(ledger, item, seated, now)
        if seated == item.holder:
            session = session._replace(claims=(*session.claims, wanted))
        ledger.put(session)


def _agent_of(item: Item) -> Key | None:
    """The session that a runner has at work on it."""
    if item.run and item.job and item.job.role != "merge":
        return Key(item.run.runner.owner, item.job.session_id)
    return None


def _seat(ledger: Ledger, item: Item, key: Key, now: float) -> Session:
    runner = ledger.get(item.run.runner) if item.run else None
    new = new_session(key, runner.machine if runner else "unknown", item.repo_name, now)
    session = posts.unpark(ledger, ledger.get(key) or new._replace(repo_id=item.repo))
    task = f"#{item.id} {item.title}" if key == item.holder else f"Review #{item.id} {item.title}"
    return session._replace(
        type=AGENT if session.type == DONE else session.type,
        goal=session.goal or task,
        narrative_updated_at=session.narrative_updated_at or now,
    )
