"""When a repo's identity has changed, and what goes with it.

A clone's former identities are certainly the same repo. A new remote may be the repo renamed, or a
fork, or another project. It is followed only once everyone has moved to it.
"""

from collections.abc import Collection

from board.presence import identities, rivals
from board.presence.clones import KnownClone
from board.presence.item_layer import ItemLayer
from board.presence.ledger import Ledger
from board.presence.model import AGENT, Key, Session, name_of


async def plan(
    ledger: Ledger, seen: KnownClone, items: ItemLayer, team: bool
) -> tuple[KnownClone, list[str]]:
    """The clone as it is to be recorded, and the identities whose work moves to its present one."""
    old_ids = _former_ids(ledger, seen)
    before = ledger.clones.get(seen.owner, seen.clone)
    if before is None:
        return seen, old_ids
    if before.repo_id == seen.repo_id:
        return before.model_copy(update={"clone": seen.clone, "seen_at": seen.seen_at}), old_ids

    old = before.repo_id
    if identities.is_local(old) and before.came_from and not before.was_followed:
        old = before.came_from  # Its remote was removed, and now another has been added.
    has_items = bool(await items.owners_in(seen.owner, seen.repo_id))
    if old == seen.repo_id or _is_another_project(ledger, seen, old, has_items):
        return seen, old_ids
    item_owners = await items.owners_in(seen.owner, old)
    was_followed = _is_renamed(ledger, seen, old, item_owners, team)
    history = {"came_from": old, "moved_at": seen.seen_at, "was_followed": was_followed}
    if was_followed:
        old_ids.append(old)
    return seen.model_copy(update=history), old_ids


def move(ledger: Ledger, old_ids: Collection[str], repo_id: str, now: float) -> None:
    """Moves rows, claims and parked work. A claim that is held there already keeps its holder."""
    there = {"repo": name_of(repo_id) or "/", "repo_id": repo_id}
    for key in [session.key for session in ledger.everything()]:
        # Read afresh, since an earlier move may have taken a lapsed claim from it.
        session = before = ledger.stored(key)
        assert session is not None
        if session.repo_id in old_ids:
            session = session._replace(repo=there["repo"], repo_id=repo_id)
        moved = {
            held: held.model_copy(update=there)
            for held in session.claims
            if held.repo_id in old_ids
        }
        if moved:
            claims = dict.fromkeys(moved.get(held, held) for held in session.claims)
            session = session._replace(claims=tuple(claims))
        for held in moved.values() if session.is_listed else ():
            if rival := rivals.make_way(ledger, held, _claimant(session), now):
                session = rivals.lose(session, held, rival.key, now, was_offline=False)
        if session is not before:
            ledger.put(session)


def _former_ids(ledger: Ledger, seen: KnownClone) -> list[str]:
    """The clone's former identities, less any that is still another clone's own."""
    return [
        old
        for old in seen.clone.former_ids
        if old != seen.repo_id
        # An alias of ssh's was never a repo's own identity.
        and not (identities.is_qualified(old) and _others_at(ledger, seen, old))
    ]


def _is_renamed(
    ledger: Ledger, seen: KnownClone, old: str, item_owners: Collection[str], team: bool
) -> bool:
    """Whether the repo as a whole has left an identity, under which these owners have items."""
    if _others_at(ledger, seen, old):
        return False
    if identities.is_local(old):
        return True
    if identities.is_local(seen.repo_id) or identities.digest(old) in seen.clone.other_remotes:
        return False
    moved = [seen, *_others_from(ledger, seen, old)]
    movers = {known.owner for known in moved}
    moved_clones = {known.clone.id for known in moved}
    for session in ledger:
        if session.repo_id == old:
            has_moved = session.clone is not None and session.clone.id in moved_clones
            if session.owner not in movers or (session.type == AGENT and not has_moved):
                return False
    # On a team, one person's move is as likely to be to a fork of their own.
    return movers.issuperset(item_owners) and (len(movers) > 1 or not team)


def _claimant(session: Session) -> Key:
    return Key(session.owner, session.session_id.removeprefix("parked:"))


def _is_another_project(ledger: Ledger, seen: KnownClone, old: str, has_items: bool) -> bool:
    if identities.is_local(old) or identities.is_local(seen.repo_id):
        return False
    is_first_to_move = not _others_from(ledger, seen, old)
    return not identities.could_be_renamed(old, seen.repo_id) or (is_first_to_move and has_items)


def _others_at(ledger: Ledger, seen: KnownClone, repo_id: str) -> list[KnownClone]:
    return [known for known in ledger.clones.at(repo_id, seen.seen_at) if known.key != seen.key]


def _others_from(ledger: Ledger, seen: KnownClone, old: str) -> list[KnownClone]:
    """The other clones that have made the same move."""
    return [known for known in _others_at(ledger, seen, seen.repo_id) if known.came_from == old]
