"""Keeps git's facts about each worktree fresh, away from any agent's path."""

from __future__ import annotations

import os
import threading
import time
from dataclasses import dataclass

from standup_client.files import modified_at
from standup_client.git import changes
from standup_client.git.checkout import Checkout, Place, find_checkout, place_of, worktrees_of
from standup_client.git.pulls import Merge, PullRequest, pull_request
from standup_client.git.run import GitFailure
from standup_client.relay.mailbox import MAX_TOUCHES, Touch
from standup_client.relay.session import Session
from standup_client.relay.state import State, Survey, log, spawn
from standup_client.text import plain

# For what nothing announces, such as a person's edit or a PR that merged.
EVERY = 60.0
# A worktree rests this many times as long as its last look took, so a huge one costs no more.
REST = 10
MAX_WORKTREES = 100


@dataclass
class _Schedule:
    running: bool = False
    wanted: bool = True
    rested_at: float = 0
    due_at: float = 0
    fingerprint: tuple[int, ...] = ()


class Surveyor:
    def __init__(self, state: State) -> None:
        self._state = state
        self._schedules: dict[str, _Schedule] = {}
        self._heavy = threading.Semaphore(2)

    def want(self, root: str, checkout: Checkout | None) -> None:
        """With the lock held. A worktree that is new is looked at now, and others in turn."""
        if root in self._schedules:
            self._schedules[root].wanted = True
        else:
            self._state.surveys[root] = Survey(checkout)
            self._schedules[root] = _Schedule()
            self._begin(root)

    def tick(self) -> None:
        state = self._state
        with state.lock:
            used = {root for s in state.sessions.values() for root in (s.root, *s.edited)}
            for root in self._schedules.keys() - used:
                del self._schedules[root], state.surveys[root]
            for root in used - self._schedules.keys():
                self.want(root, find_checkout(root))
            resting = {
                root: (schedule, state.surveys[root].checkout)
                for root, schedule in self._schedules.items()
                if not schedule.running and time.monotonic() >= schedule.rested_at
            }
        for root, (schedule, checkout) in resting.items():
            overdue = time.monotonic() >= schedule.due_at
            if schedule.wanted or overdue or schedule.fingerprint != _fingerprint(checkout):
                with state.lock:
                    self._begin(root)

    def _begin(self, root: str) -> None:
        schedule = self._schedules[root]
        schedule.running, schedule.wanted = True, False
        spawn(self._look, root, self._state.surveys[root], schedule)

    def _look(self, root: str, survey: Survey, schedule: _Schedule) -> None:
        took = 0.0
        try:
            checkout = find_checkout(root)
            if survey.place and not os.path.isdir(root):
                self._note_files(root, survey, {}, self._state.clock())  # A removed worktree.
                return
            schedule.fingerprint = _fingerprint(checkout)
            place = place_of(root)
            self._note(root, survey, checkout=checkout, place=place)
            if checkout is None or checkout.root != root:
                return
            pull = pull_request(root, place.repo_id, place.active_branch, wait=0)
            took = self._look_at_files(root, survey, place, pull)
            fresh = pull_request(root, place.repo_id, place.active_branch, wait=10)
            if _merge(fresh) != _merge(pull):
                self._look_at_files(root, survey, place, fresh)
            pull_view = fresh and fresh.for_board()
            self._note(root, survey, pull_request=pull_view, worktrees=_worktrees(root, place))
        except GitFailure as failure:
            log.warning("%s: %s", root, failure)
            took = EVERY / REST
        finally:
            schedule.rested_at = time.monotonic() + min(took * REST, EVERY)
            schedule.due_at = time.monotonic() + max(EVERY, took * 200)
            schedule.running = False

    def _look_at_files(
        self, root: str, survey: Survey, place: Place, pull: PullRequest | None
    ) -> float:
        with self._heavy:
            began, at = time.monotonic(), self._state.clock()
            files = changes.unmerged(root, place.active_branch, _merge(pull))
            took = time.monotonic() - began
        self._note_files(root, survey, files, at)
        return took

    def _note(self, root: str, survey: Survey, **facts: object) -> None:
        with self._state.lock:
            if any(getattr(survey, name) != value for name, value in facts.items()):
                vars(survey).update(facts)
                for session in self._sessions_in(root):
                    self._state.changed(session, files=True)

    def _note_files(self, root: str, survey: Survey, files: dict[str, str], at: float) -> None:
        with self._state.lock:
            sessions = self._sessions_in(root)
            by_tools = {path for session in sessions for path in session.edited.get(root, ())}
            before = files if survey.files is None else survey.files
            surprises = [path for path in files if path not in before and path not in by_tools]
            touches = [
                Touch(plain(path), files[path], None, True) for path in surprises[:MAX_TOUCHES]
            ]
            for session in sessions:
                edited = session.edited.pop(root, {})
                kept = {path: when for path, when in edited.items() if path in files or when >= at}
                if kept:
                    session.edited[root] = kept
                # A file that no tool wrote and that changed after a command is the command's work.
                if touches and session.ran_command_at >= survey.files_at:
                    self._state.mailboxes[session.session_id].ask(touches=touches)
                if files != survey.files or kept != edited or _any_since(kept, survey.files_at):
                    self._state.changed(session, files=True)
            survey.files, survey.files_at = files, at

    def _sessions_in(self, root: str) -> list[Session]:
        sessions = self._state.sessions.values()
        return [session for session in sessions if session.root == root or root in session.edited]


def _any_since(edited: dict[str, float], moment: float) -> bool:
    return any(when >= moment for when in edited.values())


def _merge(pull: PullRequest | None) -> Merge | None:
    return pull.merge if pull else None


def _worktrees(root: str, place: Place) -> list[dict[str, object]]:
    described: list[dict[str, object]] = []
    for path, branch in worktrees_of(root)[:MAX_WORKTREES]:
        pull = pull_request(path, place.repo_id, branch, wait=0)
        described.append(
            {
                "path": plain(path),
                "branch": branch and plain(branch),
                "pr": pull and pull.for_board(),
            }
        )
    return described


def _fingerprint(checkout: Checkout | None) -> tuple[int, ...]:
    """Changes with a commit, a checkout or a fetch, and costs a few `stat` calls."""
    if checkout is None:
        return ()
    shared = ("refs/heads", "refs/remotes/origin", "reftable")
    folders = [checkout.git_dir, *(os.path.join(checkout.common_dir, name) for name in shared)]
    return tuple(map(modified_at, folders))
