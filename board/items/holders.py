"""Shows an item's holder in presence, and reads from presence whether the holder is still there.

`Item.holder` is the only record of who holds an item. Presence shows it among a row's claims.
"""

from board.items.model import Actor, Item
from board.presence import held_items, posts, rivals
from board.presence.held_items import HeldItem
from board.presence.ledger import Ledger
from board.presence.model import AGENT, DONE, Claim, Key, Session, SessionState, new_session
from board.presence.roster import Roster

MAX_DEPTH = 10


def agent(roster: Roster, key: Key) -> Actor:
    """Return a session as an actor, with the sessions that it is a subagent of.

    A subagent is known by its row's parent, or by an id of the form `parent:label`.
    """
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
    """Return whether the item's holder or runner is on the board and has not lapsed."""
    key = item.run.runner if item.run else row_of(roster, item)
    row = roster.row(key) if key else None
    if row is None:
        return False
    shown = ((row.session.parent and roster.row(row.session.parent)) or row).shown
    return shown.state is not SessionState.OFFLINE or now - shown.since < rivals.LAPSES_AFTER


def row_of(roster: Roster, item: Item) -> Key | None:
    """Return the key of the row that shows the item among its claims."""

    def find(key: Key) -> Session | None:
        row = roster.row(key)
        return row.session if row else None

    return held_items.row_of(item.holder, find) if item.holder else None


def for_presence(item: Item) -> HeldItem | None:
    if item.holder is None:
        return None
    return HeldItem(item.id, item.holder, _claim(item), by_runner=item.run is not None)


def reserve_names(ledger: Ledger, items: list[Item]) -> None:
    """Drop plain claims that have the name of a held item, which would read as a second holder."""
    reserved = {rivals.fold(item.claim): _claim(item) for item in items if item.holder}

    def is_reserved(held: Claim) -> bool:
        item_claim = reserved.get(rivals.fold(held.item))
        return item_claim is not None and rivals.is_same(held, item_claim)

    for session in ledger.everything():
        if dropped := [held for held in session.claims if is_reserved(held)]:
            ledger.put(rivals.without(session, dropped))


def arrange_rows(ledger: Ledger, before: Item, item: Item, now: float) -> None:
    """Give a row to the session that works on the item, and remove a runner's last agent's."""
    reserve_names(ledger, [item])
    if ended := _agent_of(before):
        posts.remove(ledger, ended)
    if before.run and before.holder and not item.run:
        ledger.remove(before.holder.parked)  # Left by a worker that crashed.
    if working := _agent_of(item) if item.run else item.holder:
        ledger.put(_working_session(ledger, item, working, now))


def _claim(item: Item) -> Claim:
    return Claim(item=item.claim, repo=item.repo_name, repo_id=item.repo)


def _agent_of(item: Item) -> Key | None:
    """Return the session that a runner has at work on the item."""
    if item.run and item.job and item.job.role != "merge":
        return Key(item.run.runner.owner, item.job.session_id)
    return None


def _working_session(ledger: Ledger, item: Item, key: Key, now: float) -> Session:
    """Return the session as it is once it works on the item: on the board, with a goal."""
    runner = ledger.get(item.run.runner) if item.run else None
    new = new_session(key, runner.machine if runner else "unknown", item.repo_name, now)
    session = posts.unpark(ledger, ledger.get(key) or new._replace(repo_id=item.repo))
    task = f"#{item.id} {item.title}" if key == item.holder else f"Review #{item.id} {item.title}"
    return session._replace(
        type=AGENT if session.type == DONE else session.type,
        goal=session.goal or task,
        narrative_updated_at=session.narrative_updated_at or now,
    )
