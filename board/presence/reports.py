"""What relays report. A report never overwrites the narrative, claims or `done`."""

from dataclasses import dataclass, field

from board import __version__
from board.errors import TooMany
from board.presence import expiry, parking, posts, privacy
from board.presence.inputs import Batch, Report
from board.presence.ledger import Ledger
from board.presence.model import (
    AGENT,
    DONE,
    UNLABELLED,
    Handoff,
    Key,
    Session,
    SessionState,
    Subagent,
    new_session,
)
from board.presence.notices import Notice, answer
from board.presence.states import OFFLINE_AFTER

# An age is a little short by the time that it arrives. Within this, it is the same moment.
_TRANSIT = 2.0


@dataclass
class Receipt:
    notices: list[Notice] = field(default_factory=list)
    # Of the sessions that asked: those with no co-worker, which need not wait for warnings.
    alone: list[str] = field(default_factory=list)
    # Of those that offered a handoff: the ones that are now parked. Only they may be carried.
    parked: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    version: str = __version__


def receive(ledger: Ledger, owner: str, batch: Batch, now: float) -> Receipt:
    receipt = Receipt()
    if batch.take_back == "facts":
        privacy.take_back_words(ledger, owner, batch.machine)
    for report in batch.sessions:
        checkpoint = len(ledger.journal)
        try:
            if _apply(ledger, Key(owner, report.session_id), batch, report, now):
                receipt.parked.append(report.session_id)
        except TooMany as refusal:
            ledger.undo(checkpoint)
            receipt.refused[report.session_id] = str(refusal)
    _drop_absent(ledger, owner, batch)
    for report in batch.sessions:
        if report.question and (session := ledger.get(Key(owner, report.session_id))):
            receipt.notices += answer(ledger, session, report.question, now)
            if not any(ledger.coworkers(session)):
                receipt.alone.append(report.session_id)
    return receipt


def _apply(ledger: Ledger, key: Key, batch: Batch, report: Report, now: float) -> bool:
    """Returns whether the report has parked the session."""
    before = expiry.recall(ledger, key, now)
    if before and report.discovered and _has_hooks(before, now):
        return False
    if before and report.share in ("off", "facts"):
        privacy.take_back_words_of(ledger, key.parked)
        before = before._replace(last_prompt=None, title=None, task=None)
    if report.share == "off":
        ledger.remove(key.parked)
    is_parked = False
    if report.repo:
        session = _updated(before or new_session(key, batch.machine, report.repo, now), report, now)
        if (session.machine, session.relay) != (batch.machine, batch.home):
            session = session._replace(machine=batch.machine, relay=batch.home)
        if report.worked and (parked := ledger.get(key.parked)) and parked.turn != report.turn:
            session = posts.unpark(ledger, session)
        if report.park and _worth_parking(ledger, session, report):
            handoff = _handoff(ledger, key, report.park, report.crashed)
            session = parking.park(ledger, session, handoff, now)
            is_parked = True
        if not report.ended:
            ledger.put(session)
    if report.ended:
        parking.keep_subagents_claims(ledger, key)
        posts.remove(ledger, key)
    return is_parked


def _drop_absent(ledger: Ledger, owner: str, batch: Batch) -> None:
    """Takes away rows that their own relay no longer has, as after a power cut or a restore.

    They expire and are not removed, so one that is alive after all gets its goal and claims back.
    """
    if batch.roll_call is None or batch.home is None:
        return
    present = batch.roll_call | {report.session_id for report in batch.sessions}
    reporter = (owner, batch.machine, batch.home)
    absent = [
        session
        for session in ledger
        if (session.owner, session.machine, session.relay) == reporter
        and session.vouched_at is not None
        and session.session_id not in present
    ]
    for session in absent:
        expiry.expire(ledger, session)


def _has_hooks(session: Session, now: float) -> bool:
    """A relay that hears the session's hooks knows more than one that only found it."""
    vouched = session.vouched_at is not None and now - session.vouched_at <= OFFLINE_AFTER
    return vouched and not session.discovered


def _updated(session: Session, report: Report, now: float) -> Session:
    state, since = SessionState(report.state), now - report.state_age
    revived = session.type == DONE and report.turn not in (None, session.turn)
    same_episode = state is session.state and abs(since - session.state_since) < _TRANSIT
    if same_episode or (session.type == DONE and not revived):
        since = session.state_since
    active_at = now - report.quiet_for
    started = {subagent.agent_id: subagent.started_at for subagent in session.subagents}
    # A relay that has just started has not looked at git yet.
    files = session if report.files is None else report
    return session._replace(
        type=AGENT if revived else session.type,
        repo=report.repo or session.repo,
        repo_id=report.repo_id,
        clone=report.clone,
        agent=report.agent,
        state=state,
        state_since=since,
        waiting_for=report.waiting_for,
        activity=report.activity,
        last_prompt=report.last_prompt or session.last_prompt,
        title=report.title or session.title,
        commit_subject=report.commit_subject,
        tokens=report.tokens or session.tokens,
        path=report.path,
        active_branch=report.active_branch,
        active_pr=report.active_pr,
        worktrees=report.worktrees,
        subagents=tuple(
            Subagent(
                agent_id=running.agent_id,
                label=running.label or running.type or UNLABELLED,
                started_at=started.get(running.agent_id, max(now - running.age, 0)),
            )
            for running in report.subagents
        ),
        files=files.files or {},
        files_omitted=files.files_omitted,
        edited=files.edited,
        turn=report.turn or session.turn,
        discovered=report.discovered,
        vouched_at=now if report.vouched else None,
        registered_at=now,
        active_at=session.active_at if abs(active_at - session.active_at) < _TRANSIT else active_at,
    )


def _handoff(ledger: Ledger, key: Key, handoff: Handoff, crashed: bool) -> Handoff:
    """A process that dies while its work is parked does not change why it was parked."""
    parked = ledger.get(key.parked)
    if crashed and parked and parked.handoff:
        return handoff.model_copy(update=parked.handoff.model_dump(include={"reason", "resets_at"}))
    return handoff


def _worth_parking(ledger: Ledger, session: Session, report: Report) -> bool:
    if session.type != AGENT or report.park is None:
        return False
    taken = ledger.taken(session.key.parked)
    if taken and (taken.turn == session.turn or not report.worked):
        return False  # It has done nothing since another session took its work.
    if not report.crashed:
        return True
    unsaved = report.park.dirty or report.park.unpushed
    # A row that is parked already must learn what is unsaved now, and of any newer snapshot.
    return bool(unsaved and (session.goal or ledger.get(session.key.parked)))
