"""Keeping git's facts about each worktree fresh, away from any agent's path."""

from __future__ import annotations

from standup_client.base.text import plain
from standup_client.relay.core.effects import Survey
from standup_client.relay.core.events import (
    BranchDescribed,
    FilesListed,
    PlaceFound,
    SurveyEnded,
    WorktreeRemoved,
)
from standup_client.relay.core.mailbox import MAX_TOUCHES
from standup_client.relay.core.session import Session
from standup_client.relay.core.state import State, WorktreeFacts
from standup_client.relay.protocol import Touch

# For what nothing announces, such as a person's edit or a pull request that merged.
SURVEY_EVERY = 60.0
# A worktree rests this many times as long as its last survey took, so a huge one costs no more.
REST = 10


def want(state: State, root: str) -> None:
    """Has the worktree surveyed after the next poll."""
    if root in state.worktrees:
        state.worktrees[root].is_wanted = True


def survey_new(state: State, session: Session) -> None:
    for root in session.where.roots:
        if root and root not in state.worktrees:
            state.worktrees[root] = WorktreeFacts()
            _survey(state, root)


def survey_due(state: State, fingerprints: dict[str, tuple[int, ...]]) -> None:
    """Forgets the worktrees that no session is in, and surveys those that may have changed."""
    used = {root for session in state.sessions.values() for root in session.where.roots}
    for root, facts in list(state.worktrees.items()):
        if facts.is_being_surveyed:
            continue
        if root not in used:
            del state.worktrees[root]
            continue
        is_resting = state.is_within(min(facts.survey_took * REST, SURVEY_EVERY), facts.surveyed_at)
        is_fresh = state.is_within(max(facts.survey_took * 200, SURVEY_EVERY), facts.surveyed_at)
        has_moved = fingerprints.get(root, facts.fingerprint) != facts.fingerprint
        if not is_resting and (facts.is_wanted or has_moved or not is_fresh):
            _survey(state, root)


def place_found(state: State, event: PlaceFound) -> None:
    facts = state.worktrees[event.root]
    is_news = facts.place != event.place
    facts.checkout = event.checkout
    facts.place = event.place
    facts.fingerprint = event.fingerprint
    for session in _sessions_in(state, event.root):
        if not session.where.repo:  # Its folder may have become a repo.
            session.where.move_to(event.checkout)
        if is_news:
            state.changed(session, files=True)


def worktree_removed(state: State, event: WorktreeRemoved) -> None:
    sessions = _sessions_in(state, event.root)
    files_listed(state, FilesListed(event.root, {}, state.now))
    for session in sessions:
        session.where.leave_removed(event.root)
        want(state, session.where.root)
        state.changed(session, files=True)


def files_listed(state: State, event: FilesListed) -> None:
    root, files = event.root, event.files
    facts = state.worktrees[root]
    sessions = _sessions_in(state, root)
    by_tools = {path for session in sessions for path in session.where.edited.get(root, ())}
    before = files if facts.files is None else facts.files
    surprises = [path for path in files if path not in before and path not in by_tools]
    touches = [Touch(plain(path), files[path], None, True) for path in surprises[:MAX_TOUCHES]]
    for session in sessions:
        edited = session.where.edited.get(root, {})
        session.where.keep_edits(root, files, event.began_at)
        # A file that no tool wrote and that changed after a command is the command's work.
        if touches and session.where.ran_command_at >= facts.files_at:
            state.mailboxes[session.session_id].ask(touches=touches)
        has_new_edits = any(at >= facts.files_at for at in edited.values())
        if files != facts.files or has_new_edits:
            state.changed(session, files=True)
    facts.files = files
    facts.files_at = event.began_at


def branch_described(state: State, event: BranchDescribed) -> None:
    facts = state.worktrees[event.root]
    known = BranchDescribed(event.root, facts.commit_subject, facts.pull_request, facts.worktrees)
    if event == known:
        return
    facts.commit_subject = event.commit_subject
    facts.pull_request = event.pull_request
    facts.worktrees = event.worktrees
    for session in _sessions_in(state, event.root):
        state.changed(session)


def survey_ended(state: State, event: SurveyEnded) -> None:
    facts = state.worktrees[event.root]
    facts.is_being_surveyed = False
    facts.surveyed_at = state.now
    facts.survey_took = event.took


def _survey(state: State, root: str) -> None:
    facts = state.worktrees[root]
    facts.is_being_surveyed = True
    facts.is_wanted = False
    state.effects.append(Survey(root, was_found_before=facts.place is not None))


def _sessions_in(state: State, root: str) -> list[Session]:
    return [session for session in state.sessions.values() if root in session.where.roots]
