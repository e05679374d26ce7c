"""One holder per item and repo."""

from collections.abc import Iterator

from board.errors import Conflict, TooMany
from board.fields import MAX_TEXT
from board.presence import posts
from board.presence.inputs import ClaimRequest
from board.presence.ledger import Ledger
from board.presence.model import AGENT, DONE, Claim, Key, Loss, Session, State, same_repo
from board.presence.notices import who
from board.presence.states import standing_of

LAPSES_AFTER = 30 * 60
MAX_CLAIMS = 100


def claim(ledger: Ledger, key: Key, body: ClaimRequest, now: float) -> Key:
    session = posts.unpark(ledger, posts.locate(ledger, key, body, now))
    wanted = Claim(item=body.item, repo=session.repo, repo_id=session.repo_id)
    if not any(_is(held, wanted) and not held.from_step for held in session.claims):
        for holder in list(holders(ledger, wanted)):
            if holder.key != key:
                _displace(ledger, holder, wanted, key, now)
    kept = tuple(held for held in session.claims if not (held.from_step or _is(held, wanted)))
    if len(kept) >= MAX_CLAIMS:
        raise TooMany(f"item: a session holds at most {MAX_CLAIMS} claims; release one")
    if session.type == DONE:
        session = session._replace(type=AGENT, state_since=now)
    step = f"{posts.CLAIMED} {body.item}"[:MAX_TEXT]
    ledger.put(
        session._replace(claims=(*kept, wanted), current_step=step, narrative_updated_at=now)
    )
    return key


def release(ledger: Ledger, key: Key, item: str | None) -> list[str]:
    """Frees one item, or all of them, also where they moved to the session's parked row."""
    released = []
    for session in filter(None, (ledger.get(key), ledger.get(key.parked))):
        freed = [held for held in session.claims if item is None or _fold(held.item) == _fold(item)]
        if freed:
            ledger.put(without(session, freed))
            released += [held.item for held in freed]
    return list(dict.fromkeys(released))


def holders(ledger: Ledger, wanted: Claim) -> Iterator[Session]:
    return (
        session
        for session in ledger
        if session.claims and any(_is(held, wanted) for held in session.claims)
    )


def without(session: Session, freed: list[Claim]) -> Session:
    """A step that announces a freed claim goes with it, or it would still read as one."""
    announced = {_fold(f"{posts.CLAIMED} {held.item}") for held in freed}
    step = session.current_step
    return session._replace(
        claims=tuple(held for held in session.claims if held not in freed),
        current_step=None if step and _fold(step) in announced else step,
    )


def lose(holder: Session, wanted: Claim, claimant: Key, now: float) -> Session:
    losses = (*holder.losses[-9:], Loss(item=wanted.item, to=claimant, at=now))
    lapsed = [held for held in holder.claims if _is(held, wanted)]
    return without(holder, lapsed)._replace(losses=losses)


def _displace(ledger: Ledger, holder: Session, wanted: Claim, claimant: Key, now: float) -> None:
    # A subagent's row has no process of its own to be vouched for.
    standing = standing_of((holder.parent and ledger.get(holder.parent)) or holder, now)
    if standing.state is not State.OFFLINE or now - standing.since < LAPSES_AFTER:
        raise Conflict(
            f"item: claimed by {who(holder, claimant.owner)}", holder=holder.key._asdict()
        )
    ledger.put(lose(holder, wanted, claimant, now))


def _is(held: Claim, wanted: Claim) -> bool:
    return _fold(held.item) == _fold(wanted.item) and same_repo(held, wanted)


def _fold(item: str) -> str:
    return "".join(item.casefold().split())
