"""Notices what no hook tells: a killed process, an approval, Esc, and sessions with no hooks."""

from __future__ import annotations

import os
from typing import NamedTuple

from standup_client import processes
from standup_client.agents import claude, claude_files
from standup_client.agents.events import Event, Kind
from standup_client.files import modified_at
from standup_client.git.checkout import find_checkout
from standup_client.relay.intake import is_id
from standup_client.relay.session import Session
from standup_client.relay.state import State

# With no process to watch, a session that is this quiet is left to the board's TTL.
FORGET_AFTER = 30 * 60
# A goodbye that the board has not taken by now is one that its TTL has made needless.
GIVE_UP_AFTER = 12 * 3600
# A process may be seen dead a moment before its last hook is heard.
LAST_WORDS = 0.4
# In ticks and not in seconds, so that a sleeping laptop does not run it out.
LEASE = 30


class _Lease(NamedTuple):
    board: str
    share: str
    ticks_left: int = LEASE


class Watcher:
    def __init__(self, state: State) -> None:
        self._state = state
        self._seen: dict[str, int] = {}
        self._statuses: dict[str, claude_files.Status | None] = {}
        self._dead_since: dict[str, float] = {}
        self._leases: dict[str, _Lease] = {}

    def follow(self, folder: str, share: str, board: str) -> None:
        """Discovers this Claude Code folder's sessions for that board alone, while someone asks."""
        with self._state.lock:
            if board == self._state.config.url:
                self._leases[folder] = _Lease(board, share)

    @property
    def is_following(self) -> bool:
        return bool(self._leases)

    def tick(self) -> None:
        state = self._state
        now = state.clock()
        with state.lock:
            self._leases = {
                folder: lease._replace(ticks_left=lease.ticks_left - 1)
                for folder, lease in self._leases.items()
                if lease.ticks_left and lease.board == state.config.url
            }
            leases, sessions = dict(self._leases), list(state.sessions.values())
        seen, self._seen = self._seen, {}
        for session in sessions:
            if self._keep(session, now) and session.config_folder:
                self._read_files(session, seen)
        for folder, lease in leases.items():
            for path in claude_files.status_files(folder):
                self._discover(self._status(path, seen), folder, lease)
        self._statuses = {path: self._statuses[path] for path in self._statuses.keys() & self._seen}

    def _keep(self, session: Session, now: float) -> bool:
        state, session_id = self._state, session.session_id
        pid = session.pid
        dead = (
            pid and not session.ended_at and not processes.is_running(pid, session.process_started)
        )
        with state.lock:
            if state.sessions.get(session_id) is not session or session.pid != pid:
                return False
            if session.ended_at:
                self._dead_since.pop(session_id, None)
                if now - session.ended_at > GIVE_UP_AFTER:
                    state.forget(session)
            elif session.discovered and session.config_folder not in self._leases:
                state.end(session)
            elif not pid and now - session.active_at > FORGET_AFTER:
                state.forget(session)
            elif not dead:
                self._dead_since.pop(session_id, None)
                return True
            elif now - self._dead_since.setdefault(session_id, now) >= LAST_WORDS:
                state.end(session, crashed=not _left_in_order(session))
        return False

    def _read_files(self, session: Session, seen: dict[str, int]) -> None:
        status = self._status(claude_files.status_file(session.config_folder, session.pid), seen)
        if status and status.session_id != session.session_id:
            status = None
        if session.discovered and not session.transcript:
            session.transcript = claude_files.find_transcript(
                session.config_folder, session.session_id
            )
        # The transcript's end stands in for a missing status file, or for missing hooks.
        needed = status is None or (session.discovered and status.status == "idle")
        fresh = needed and self._has_changed(session.transcript, seen)
        ending = claude_files.read_ending(session.transcript) if fresh else None
        with self._state.lock:
            before = (session.state, session.waiting_for, session.activity, len(session.subagents))
            if status:
                _apply_status(session, status)
            if status and status.status == "busy" and not session.discovered:
                session.still_busy(status.at, self._state.clock())
            if ending:
                _apply_ending(session, ending)
            session.settle(status.at if status and session.discovered else self._state.clock())
            after = (session.state, session.waiting_for, session.activity, len(session.subagents))
            if after != before and session.session_id in self._state.sessions:
                self._state.changed(session)

    def _discover(self, status: claude_files.Status | None, folder: str, lease: _Lease) -> None:
        state = self._state
        if status is None or status.session_id in state.sessions or not is_id(status.session_id):
            return
        gone = state.departed.get(status.session_id)
        if (
            gone
            and gone.pid == status.pid
            and not gone.discovered
            and status.at < gone.ended_at + 2
        ):
            return
        process = processes.look_up(status.pid)
        if process is None or not _is_same(process, status) or not os.path.isdir(status.cwd):
            return
        checkout = find_checkout(status.cwd)
        root = checkout.root if checkout else os.path.realpath(status.cwd)
        session = Session(
            status.session_id,
            claude.Claude.name,
            root,
            cwd=root,
            pid=process.pid,
            process_started=process.started,
            config_folder=folder,
            share=lease.share,
            headless=status.headless,
            discovered=True,
            active_at=status.at,
        )
        _apply_status(session, status)
        session.settle(status.at)
        with state.lock:
            if lease.board != state.config.url:
                return
            twins = [other for other in state.live() if other.pid == process.pid]
            if status.session_id in state.sessions or not all(twin.discovered for twin in twins):
                return
            for twin in twins:  # `/clear` gave the process a new id.
                state.end(twin)
            state.add(session)
            state.changed(session, files=True)

    def _status(self, path: str, seen: dict[str, int]) -> claude_files.Status | None:
        if path not in self._seen and self._has_changed(path, seen):
            self._statuses[path] = claude_files.read_status(path)
            if self._statuses[path] is None and self._seen[path]:
                self._seen[path] = -1  # It may have been half written, so it is read again.
        return self._statuses.get(path)

    def _has_changed(self, path: str, seen: dict[str, int]) -> bool:
        self._seen[path] = modified_at(path)
        return self._seen[path] != seen.get(path, 0)


def _apply_status(session: Session, status: claude_files.Status) -> None:
    if status.status == "waiting":
        session.saw_waiting(status.waiting_for, status.at)
    elif status.status == "busy":
        session.saw_busy(status.at)
    else:
        session.saw_idle(status.at)


def _apply_ending(session: Session, ending: claude_files.Ending) -> None:
    if ending.interrupted:
        session.saw_idle(ending.at)
    elif session.discovered:
        stop = Event(Kind.STOP, session.session_id)
        busy_at = session.busy_at
        session.apply(claude.failure(stop, ending.error) if ending.error else stop, ending.at)
        session.busy_at = busy_at


def _is_same(process: processes.Process, status: claude_files.Status) -> bool:
    """A killed session leaves its file behind, and another process may have its pid by now."""
    comparable = processes.HAS_PROC and status.process_started.isdecimal()
    return not comparable or process.started == status.process_started


def _left_in_order(session: Session) -> bool:
    """With no hooks to say goodbye, the sign of a clean exit is that the status file is gone."""
    path = claude_files.status_file(session.config_folder, session.pid)
    return session.discovered and not os.path.exists(path)
