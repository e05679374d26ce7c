"""A session's state as a report. What may leave the machine is decided as it is sent."""

from __future__ import annotations

from itertools import islice

from standup_client.base.text import plain
from standup_client.relay.core.session import Session
from standup_client.relay.core.state import State, WorktreeFacts
from standup_client.relay.protocol import Report, RunningSubagent

MAX_FILES = 500
MAX_PATH = 400
MAX_SUBAGENTS = 100


def is_ready(state: State, session: Session) -> bool:
    """A report waits for git to name the repo, and for what is to be parked."""
    if session.parking is None and session.ending:
        return True
    if session.parking and session.parking.handoff is None:
        return False
    facts = state.worktrees.get(session.where.root)
    return bool(facts and facts.place)


def report(state: State, session: Session, with_files: bool) -> Report:
    discovered = not session.origin.has_hooks
    if session.ending and session.parking is None:
        return Report(session.session_id, ended=True, discovered=discovered)
    facts = state.worktrees[session.where.root]
    assert facts.place is not None
    progress = session.foremost
    whole = Report(
        session.session_id,
        ended=True if session.ending else None,
        crashed=session.ending.crashed if session.ending else None,
        vouched=bool(progress.pid),
        discovered=discovered,
        agent=session.agent,
        **facts.place._asdict(),
        active_pr=facts.pull_request,
        commit_subject=facts.commit_subject or None,
        worktrees=facts.worktrees,
        state=session.shown.state,
        state_age=_age(session.shown.since, state.now),
        quiet_for=_age(session.active_at, state.now),
        waiting_for=progress.waiting_for or None,
        activity=progress.activity or None,
        last_prompt=None
        if session.origin.settings.is_runners
        else session.titles.last_prompt or None,
        title=session.title or None,
        tokens=session.tokens,
        subagents=_subagents(session, state.now),
        turn=session.turn.mark or None,
        worked=session.turn.has_worked,
        park=session.parking.handoff if session.parking else None,
        question=state.mailboxes[session.session_id].question(session.told),
    )
    return _with_files(state, session, whole) if with_files else whole


def _subagents(session: Session, now: float) -> list[RunningSubagent]:
    running = [
        RunningSubagent(agent_id, _age(each.started_at, now), each.label or None, each.type or None)
        for progress in session.processes
        for agent_id, each in progress.subagents.items()
    ]
    return running[:MAX_SUBAGENTS]


def _with_files(state: State, session: Session, report: Report) -> Report:
    """Adds its changes in every worktree that it has written to, with its own edits first."""
    edited: dict[str, str] = {}
    listed: dict[str, str] = {}
    for root in session.where.roots:
        facts = state.worktrees.get(root, WorktreeFacts())
        digests = facts.files or {}
        listed.update(digests)
        for path, at in session.where.edited.get(root, {}).items():
            # After git's last look, the digest that it found is no longer the file's.
            edited[path] = digests.get(path, "") if at < facts.files_at else ""
    home = state.worktrees[session.where.root]
    if home.checkout and home.files is None and not edited:
        return report  # Git has yet to answer, so the board keeps what it has.
    others = {path: digest for path, digest in listed.items() if path not in edited}
    changed = {**edited, **others}
    files = {plain(path, MAX_PATH): digest for path, digest in islice(changed.items(), MAX_FILES)}
    return report._replace(
        files=files,
        files_omitted=len(changed) - len(files),
        edited=[plain(path, MAX_PATH) for path in islice(edited, MAX_FILES)],
    )


def _age(moment: float, now: float) -> float:
    return round(max(now - moment, 0), 3)
