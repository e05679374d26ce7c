"""Who else holds a claim, and how a holder comes to be without one."""

from collections.abc import Iterator

from board.presence.ledger import Ledger
from board.presence.model import Claim, Key, LostClaim, Session, SessionState, same_repo
from board.presence.notices import quote, who
from board.presence.states import shown_state_of

CLAIMED = "CLAIMED:"
LAPSES_AFTER = 30 * 60


def holders(ledger: Ledger, wanted: Claim) -> Iterator[Session]:
    """The sessions that have made this claim."""
    return (
        session
        for session in ledger
        if session.claims and any(is_same(held, wanted) for held in session.claims)
    )


def make_way(ledger: Ledger, wanted: Claim, claimant: Key, now: float) -> Session | None:
    """Takes the claim from holders that have lapsed. Returns a rival that keeps it, if any."""
    own = (claimant, claimant.parked)
    claimers = [session for session in holders(ledger, wanted) if session.key not in own]
    for rival in (*claimers, *_item_holders(ledger, wanted)):
        if rival.key not in own and not has_lapsed(ledger, rival, now):
            return rival
    for lapsed in claimers:
        ledger.put(lose(lapsed, wanted, claimant, now))
    return None


def doubt_about(ledger: Ledger, claimant: Session, wanted: Claim, now: float) -> str | None:
    """Why the board cannot be sure that nobody else holds the claim, if it cannot."""
    if claimant.clone and claimant.clone.doubt:
        return f"cannot tell which repo this is: {claimant.clone.doubt}"
    if wanted.repo_id is None or any(is_same(held, wanted) for held in claimant.claims):
        return None
    name = fold(wanted.item)
    for other in ledger:
        for held in other.claims:
            if fold(held.item) != name or held.repo_id is None or same_repo(held, wanted):
                continue
            if other.key == claimant.key or has_lapsed(ledger, other, now):
                continue
            if ledger.clones.may_be_one_repo(held.repo_id, wanted.repo_id, now):
                return (
                    f"{who(other, claimant.owner)} holds it in {quote(held.repo_id)}, which may be "
                    f"this repo, {quote(wanted.repo_id)}; if it is, give both clones one origin"
                )
    return None


def has_lapsed(ledger: Ledger, holder: Session, now: float) -> bool:
    shown = shown_state_of(ledger.process_of(holder), now)
    return shown.state is SessionState.OFFLINE and now - shown.since >= LAPSES_AFTER


def without(session: Session, freed: list[Claim]) -> Session:
    """A step that announces a freed claim goes with it, or it would still read as one."""
    announced = {fold(f"{CLAIMED} {held.item}") for held in freed}
    step = session.current_step
    return session._replace(
        claims=tuple(held for held in session.claims if held not in freed),
        current_step=None if step and fold(step) in announced else step,
    )


def lose(
    holder: Session, wanted: Claim, claimant: Key, now: float, was_offline: bool = True
) -> Session:
    loss = LostClaim(item=wanted.item, to=claimant, at=now, was_offline=was_offline)
    losses = (*holder.losses[-9:], loss)
    lapsed = [held for held in holder.claims if is_same(held, wanted)]
    return without(holder, lapsed)._replace(losses=losses)


def is_same(held: Claim, wanted: Claim) -> bool:
    return fold(held.item) == fold(wanted.item) and same_repo(held, wanted)


def fold(name: str) -> str:
    """Claims ignore case and spacing."""
    return "".join(name.casefold().split())


def _item_holders(ledger: Ledger, wanted: Claim) -> Iterator[Session]:
    """The rows that show a work item under this name."""
    for item in ledger.held_items:
        if is_same(item.claim, wanted) and (key := ledger.row_of(item)):
            yield ledger.require(key)
