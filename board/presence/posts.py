"""What a session says of itself, and its leaving."""

from typing import Any

from board.errors import Invalid, TooMany
from board.fields import MAX_ID
from board.presence import expiry, rivals
from board.presence.inputs import MAX_FILES, MAX_SUBAGENTS, LabelRequest, Post, Whereabouts
from board.presence.ledger import Ledger
from board.presence.model import (
    AGENT,
    DONE,
    PARKED,
    UNLABELLED,
    Claim,
    Key,
    Session,
    SessionState,
    Subagent,
    new_session,
    same_name,
)

_NEVER_CLEARED = frozenset({"machine", "repo", "type", "parent_session_id", "state"})
_FIELD_NAMES = {kind: frozenset(kind.model_fields) for kind in (Whereabouts, Post)}
_NARRATIVE = frozenset({"goal", "current_step"})


def locate(ledger: Ledger, key: Key, where: Whereabouts, now: float) -> Session:
    """The session, new if need be, where the request says it is. Not yet in the ledger."""
    return _merged(ledger, key, _given(where, Whereabouts), now)


def post(ledger: Ledger, owner: str, body: Post, now: float) -> Key:
    key = Key(owner, body.session_id)
    changes = _given(body, Post)
    before = expiry.recall(ledger, key, now)
    speaks = bool(body.goal or body.current_step or body.last_prompt)
    if speaks and before and before.type == DONE:
        changes.setdefault("type", AGENT)
    if not _NARRATIVE.isdisjoint(changes):
        changes["narrative_updated_at"] = now
    if "worktrees" in changes:
        changes["worktrees"] = body.worktrees or ()
    if "files" in changes:
        paths = list(dict.fromkeys(body.files or ()))
        changes["files"] = dict.fromkeys(paths[:MAX_FILES], "")
        changes["edited"] = frozenset(paths[:MAX_FILES])
        changes["files_omitted"] = len(paths[MAX_FILES:])
    if body.state:
        changes["state"] = SessionState(body.state)
        # A reason belongs to the state that it was posted with.
        changes.setdefault("waiting_for", None)

    session = _merged(ledger, key, changes, now)
    if before and _episode(before) != _episode(session):
        session = session._replace(state_since=now)
    if "current_step" in changes:
        session = _with_step_claim(ledger, session, now)
    if session.type == DONE:
        session = session._replace(claims=())
    elif speaks:
        session = unpark(ledger, session)
    return ledger.put(session).key


def unpark(ledger: Ledger, session: Session) -> Session:
    """The session works again: its parked row goes, and it has its claims back."""
    parked = ledger.get(session.key.parked)
    if parked is None or parked.type != PARKED:
        return session
    ledger.remove(parked.key)
    step = session.current_step or parked.current_step
    returned = [held for held in parked.claims if not held.from_step or step == parked.current_step]
    return session._replace(
        claims=tuple(dict.fromkeys((*returned, *session.claims))),
        given_name=session.given_name or parked.given_name,
        goal=session.goal or parked.goal,
        current_step=step,
    )


def remove(ledger: Ledger, key: Key) -> None:
    """Takes subagents' rows along. Parked rows outlast whatever they hang from."""
    doomed = [key]
    if ledger.get(key) is None:
        doomed += [child.key for child in ledger.expired_children(key)]
    while doomed:
        key = doomed.pop()
        if not ledger.taken(key):
            ledger.remove(key)
        doomed += [child for child in ledger.children(key) if ledger.require(child).type != PARKED]


def rename(ledger: Ledger, key: Key, name: str | None) -> Key:
    """Names a row, or undoes that. A session and its parked row are one piece of work."""
    ledger.require(key)
    session_key = Key(key.owner, key.session_id.removeprefix("parked:"))
    given_name = (name or "").strip() or None
    for each in (session_key, session_key.parked):
        session = ledger.stored(each)
        if session and not session.takeover:
            ledger.put(session._replace(given_name=given_name))
    return key


def add_label(ledger: Ledger, key: Key, body: LabelRequest, now: float) -> Key:
    session = ledger.require(key)
    running = {subagent.agent_id: subagent for subagent in session.subagents}
    started_at = running[body.agent_id].started_at if body.agent_id in running else now
    running[body.agent_id] = Subagent(
        agent_id=body.agent_id, label=body.label or UNLABELLED, started_at=started_at
    )
    if len(running) > MAX_SUBAGENTS:
        raise TooMany(f"agent_id: a session shows at most {MAX_SUBAGENTS} subagents")
    subagents = tuple(running.values())
    return ledger.put(session._replace(subagents=subagents, registered_at=now, active_at=now)).key


def remove_label(ledger: Ledger, key: Key, agent_id: str) -> None:
    if session := ledger.get(key):
        rest = tuple(subagent for subagent in session.subagents if subagent.agent_id != agent_id)
        ledger.put(session._replace(subagents=rest))


def _episode(session: Session) -> tuple[str, SessionState, str | None]:
    """When any of this changes, the state's age starts again."""
    question = session.waiting_for if session.state is SessionState.NEEDS_YOU else None
    return session.type, session.state, question


def _given(body: Whereabouts, kind: type[Whereabouts]) -> dict[str, Any]:
    given = {}
    for name in body.model_fields_set & _FIELD_NAMES[kind]:
        value = getattr(body, name)
        if value is not None or name not in _NEVER_CLEARED:
            given[name] = value
    return given


def _merged(ledger: Ledger, key: Key, changes: dict[str, Any], now: float) -> Session:
    if changes.get("parent_session_id") == key.session_id:
        raise Invalid("parent_session_id: a session cannot be its own parent")
    session = expiry.recall(ledger, key, now)
    if session is None:
        if len(key.session_id) > MAX_ID or not key.session_id.isprintable():
            raise Invalid(f"session_id: must be 1 to {MAX_ID} printable characters")
        for name in ("machine", "repo"):
            if name not in changes:
                raise Invalid(f"{name}: required for a session that is not on the board yet")
        session = new_session(key, changes["machine"], changes["repo"], now)
    elif not same_name(changes.get("repo", session.repo), session.repo):
        # The old identity would keep the row in the repo that it has left.
        changes.setdefault("repo_id", None)
    if changes.get("repo_id", session.repo_id) != session.repo_id:
        changes.setdefault("clone", None)
    return session._replace(**changes, registered_at=now, active_at=now)


def _with_step_claim(ledger: Ledger, session: Session, now: float) -> Session:
    """A step of `CLAIMED: x` claims x until the step changes, unless another session holds x."""
    claims = [claim for claim in session.claims if not claim.from_step]
    step = session.current_step or ""
    name = step.removeprefix(rivals.CLAIMED).strip()
    if name and step.startswith(rivals.CLAIMED) and session.type != DONE:
        wanted = Claim(item=name, repo=session.repo, repo_id=session.repo_id, from_step=True)
        is_held = any(rivals.is_same(held, wanted) for held in claims)
        is_sure = rivals.doubt_about(ledger, session, wanted, now) is None
        if is_sure and not is_held and not rivals.make_way(ledger, wanted, session.key, now):
            claims.append(wanted)
    return session._replace(claims=tuple(claims))
