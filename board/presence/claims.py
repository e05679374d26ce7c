"""One holder per name and repo."""

from board.errors import Conflict, Refusal, TooMany
from board.fields import MAX_TEXT
from board.presence import expiry, posts, rivals
from board.presence.held_items import HeldItem, Transfer
from board.presence.inputs import ClaimRequest
from board.presence.ledger import Ledger
from board.presence.model import AGENT, DONE, Claim, Key
from board.presence.notices import who

MAX_CLAIMS = 100


class Unconfirmed(Refusal):
    """The claim is neither won nor lost, because it is not certain which repo it is in."""

    status = 422


def claim(ledger: Ledger, key: Key, body: ClaimRequest, now: float) -> Key:
    session = posts.unpark(ledger, posts.locate(ledger, key, body, now))
    wanted = Claim(item=body.item, repo=session.repo, repo_id=session.repo_id)
    if rival := rivals.make_way(ledger, wanted, key, now):
        raise Conflict(f"item: claimed by {who(rival, key.owner)}", holder=rival.key._asdict())
    if doubt := rivals.doubt_about(ledger, session, wanted, now):
        raise Unconfirmed(f"repo: {doubt}")
    kept = [held for held in session.claims if not (held.from_step or rivals.is_same(held, wanted))]
    if len(kept) >= MAX_CLAIMS:
        raise TooMany(f"item: a session holds at most {MAX_CLAIMS} claims; release one")
    if session.type == DONE:
        session = session._replace(type=AGENT, state_since=now)
    step = f"{rivals.CLAIMED} {body.item}"[:MAX_TEXT]
    ledger.put(
        session._replace(claims=(*kept, wanted), current_step=step, narrative_updated_at=now)
    )
    return key


def release(ledger: Ledger, key: Key, name: str | None, now: float) -> tuple[list[str], Transfer]:
    """Frees one claim, or all of them, also where they moved to the session's parked row.

    Returns the names that were freed, and the work items among them.
    """

    def is_meant(held: Claim) -> bool:
        return name is None or rivals.fold(held.item) == rivals.fold(name)

    released: list[Claim] = []
    items: list[HeldItem] = []
    for session in filter(None, (expiry.recall(ledger, key, now), ledger.get(key.parked))):
        freed = [held for held in session.claims if is_meant(held)]
        if freed:
            ledger.put(rivals.without(session, freed))
        released += freed
        shown = ledger.items_on(session.key)
        items += [item for item in shown if is_meant(item.claim) and not item.by_runner]
    released += [item.claim for item in items]
    return list(dict.fromkeys(held.item for held in released)), Transfer(items)
