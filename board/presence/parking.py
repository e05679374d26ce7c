"""Work that waits for another session, and its handing over."""

from board.errors import Conflict, Invalid, NotFound
from board.presence import expiry, posts, rivals
from board.presence.held_items import Transfer
from board.presence.inputs import ParkRequest, TakeRequest
from board.presence.ledger import Ledger
from board.presence.model import AGENT, DONE, PARKED, Handoff, Key, Session, Takeover, new_session

_SNAPSHOT = {"ref", "commit", "left_behind", "left_behind_count"}


def park_by_hand(ledger: Ledger, key: Key, body: ParkRequest, now: float) -> Key:
    session = posts.locate(ledger, key, body, now)
    if session.type == PARKED:
        raise Invalid("session_id: this row is parked already")
    if body.handoff.ref and ledger.taken(key.parked):
        raise Conflict("handoff: another session took the work while its snapshot was being pushed")
    ledger.put(park(ledger, session, body.handoff, now))
    return key.parked


def park(ledger: Ledger, session: Session, handoff: Handoff, now: float) -> Session:
    """Leaves a parked row, and returns the session without the claims that moved there."""
    earlier = ledger.get(session.key.parked)
    if earlier and earlier.handoff and earlier.handoff.ref and not handoff.ref:
        snapshot = earlier.handoff.model_dump(include=_SNAPSHOT)
        handoff = handoff.model_copy(update={**snapshot, "outdated": True})
    source = posts.unpark(ledger, session)
    ledger.put(
        new_session(session.key.parked, session.machine, session.repo, now)._replace(
            type=PARKED,
            repo_id=source.repo_id,
            agent=source.agent,
            goal=source.goal,
            current_step=source.current_step,
            narrative_updated_at=source.narrative_updated_at,
            last_prompt=source.last_prompt,
            title=source.title,
            task=source.task,
            given_name=source.given_name,
            commit_subject=source.commit_subject,
            path=source.path,
            active_branch=source.active_branch,
            active_pr=source.active_pr,
            claims=source.claims,
            turn=source.turn,
            handoff=handoff.model_copy(update={"session_id": session.session_id}),
        )
    )
    return session._replace(claims=())


def add_snapshot(ledger: Ledger, key: Key, snapshot: Handoff) -> Key:
    """Notes where the parked work has been pushed to. Its session may have ended since."""
    parked = ledger.get(key.parked)
    if parked is None:
        raise Conflict("handoff: the work was taken up while its snapshot was being pushed")
    pushed = snapshot.model_dump(include=_SNAPSHOT)
    handoff = (parked.handoff or Handoff()).model_copy(update={**pushed, "outdated": False})
    return ledger.put(parked._replace(handoff=handoff)).key


def keep_subagents_claims(ledger: Ledger, key: Key) -> None:
    """Their rows go with the session, but what they claimed is part of its parked work."""
    parked = ledger.get(key.parked)
    held = [claim for child in ledger.children(key) for claim in ledger.require(child).claims]
    if parked and held:
        ledger.put(parked._replace(claims=tuple(dict.fromkeys((*parked.claims, *held)))))


def take(
    ledger: Ledger, owner: str, parked_id: str, body: TakeRequest, now: float
) -> tuple[Session, Transfer]:
    """Returns the parked row to one caller, and to that same heir again. Its items go along."""
    heir = Key(owner, body.session_id) if body.session_id else None
    parked = _find(ledger, owner, parked_id, body.owner)
    if parked is None or (parked.takeover and (heir is None or parked.takeover.by != heir)):
        raise NotFound("session_id: no such parked row; someone may have just taken it")
    if parked.takeover:
        return parked, Transfer([])
    if heir == parked.key:
        raise Invalid("session_id: a parked row cannot inherit from itself")

    shown, items = ledger.with_items(parked), ledger.items_on(parked.key)
    ledger.put(parked._replace(takeover=Takeover(by=heir, at=now)))
    if former := ledger.get(Key(parked.owner, parked_id.removeprefix("parked:"))):
        ledger.put(rivals.without(former, list(parked.claims)))
    if heir:
        _inherit(ledger, heir, parked, body, now)
    return shown, Transfer(items, heir)


def _find(ledger: Ledger, owner: str, parked_id: str, whose: str | None) -> Session | None:
    found = [
        session
        for session in ledger.everything()
        if session.session_id == parked_id
        and session.type == PARKED
        and whose in (None, session.owner)
    ]
    return min(found, key=lambda row: (bool(row.takeover), row.owner != owner), default=None)


def _inherit(ledger: Ledger, heir: Key, parked: Session, body: TakeRequest, now: float) -> None:
    if expiry.recall(ledger, heir, now) is None:
        ledger.put(
            new_session(heir, parked.machine, parked.repo, now)._replace(repo_id=parked.repo_id)
        )
    session = posts.locate(ledger, heir, body, now)
    ledger.put(
        session._replace(
            type=AGENT if session.type == DONE else session.type,
            given_name=session.given_name or parked.given_name,
            goal=parked.goal or session.goal,
            current_step=parked.current_step,
            narrative_updated_at=now,
            claims=tuple(dict.fromkeys(session.claims + parked.claims)),
        )
    )
