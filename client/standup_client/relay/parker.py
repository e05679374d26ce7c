"""Gathers what the next session will need to know, when one hits a limit or dies."""

from __future__ import annotations

import time

from standup_client.agents import claude_files
from standup_client.api import Board
from standup_client.errors import Failure
from standup_client.git import carry
from standup_client.git.checkout import find_checkout
from standup_client.relay.session import Session
from standup_client.relay.state import State, log, spawn
from standup_client.rows import fetch_rows
from standup_client.text import plain


class Parker:
    def __init__(self, state: State) -> None:
        self._state = state
        self._busy: set[str] = set()

    def tick(self) -> None:
        with self._state.lock:
            for session in self._state.sessions.values():
                waiting = session.parking and session.handoff is None
                if waiting and session.session_id not in self._busy:
                    self._busy.add(session.session_id)
                    spawn(self._prepare, session, set(session.edited.get(session.root, ())))

    def _prepare(self, session: Session, written: set[str]) -> None:
        handoff: dict[str, object] = {"reason": session.parking, "path": plain(session.root)}
        try:
            if session.limited:
                handoff["resets_at"] = _resets_at(session.transcript)
            if checkout := find_checkout(session.root):
                unsaved = carry.unsaved_work(checkout.root)
                handoff.update(unsaved._asdict())
                if session.carry and any(unsaved) and self._will_be_parked(session):
                    snapshot = carry.push_snapshot(checkout, session.session_id, written)
                    handoff.update(snapshot.for_board())
        except Failure as failure:
            log.warning("parking %s without its work: %s", session.session_id, failure)
        finally:
            with self._state.lock:
                self._busy.discard(session.session_id)
                if session.parking and self._state.sessions.get(session.session_id) is session:
                    session.handoff = handoff
                    self._state.changed(session)

    def _will_be_parked(self, session: Session) -> bool:
        """A crash is parked only if it had a goal, and no source is pushed for nothing."""
        if not session.crashed:
            return True
        with Board(*self._state.config[:2]) as board:
            rows = fetch_rows(board, None).rows
        return any(row.session_id == session.session_id and row.goal for row in rows)


def _resets_at(transcript: str) -> float | None:
    """The hook may come a moment before the record that holds the time."""
    for _ in range(5):
        ending = claude_files.read_ending(transcript)
        if ending and ending.error:
            return ending.resets_at
        time.sleep(0.1)
    return None
