"""Sends state, not a log. Retry, catch-up and heartbeat are all "send what is unsent"."""

from __future__ import annotations

import os
import random
import time
from typing import NamedTuple

from standup_client.api import Board, encode
from standup_client.errors import Failure, Refused
from standup_client.relay import reports
from standup_client.relay.mailbox import Question
from standup_client.relay.session import Session
from standup_client.relay.state import State, log
from standup_client.relay.store import Store
from standup_client.shapes import Fields

HEARTBEAT = 15.0
# The most that an agent ever waits for the board.
PATIENCE = 0.3
# Changes that nobody waits for are gathered for this long, so that a burst is one request.
GATHER = 0.03
MAX_BACKOFF = 4.0
MAX_BATCH = 100
MAX_BATCH_BYTES = 400_000
MAX_TOLD = 1000


class _Sent(NamedTuple):
    session: Session
    question: Question | None
    report: dict[str, object]


class Sender:
    def __init__(self, state: State, store: Store) -> None:
        self._state = state
        self._store = store
        self._id = os.urandom(8).hex()
        self._seq = 0
        self._board: Board | None = None
        self._login = ("", "")
        self._batch_size = MAX_BATCH
        self._in_flight_since: float | None = None
        self.problem = ""

    def wait_for_answer(self, session: Session, deadline: float) -> None:
        """With the lock held. It returns at once when the board is known to be down or hung."""
        mailbox = self._state.mailboxes[session.session_id]
        wanted = mailbox.asked
        while mailbox.answered < wanted and not self.problem:
            limit = deadline
            if self._in_flight_since is not None:
                limit = min(limit, self._in_flight_since + PATIENCE)
            if (left := limit - time.monotonic()) <= 0:
                return
            self._state.lock.wait(left)

    def run(self) -> None:
        state, failures = self._state, 0
        # By the wall clock, which unlike the monotonic one notices that a laptop slept.
        beat_at = 0.0
        while not state.stopping.is_set():
            with state.lock:
                if abs(state.clock() - beat_at) >= HEARTBEAT or self._login != state.config[:2]:
                    beat_at = state.clock()
                    self._vouch()
                if not state.lock.wait_for(self._has_work, 1):
                    continue
                state.lock.wait_for(self._is_awaited, GATHER)
            failures = 0 if self.send() else failures + 1
            if failures:
                pause = min(0.25 * 2 ** min(failures, 8), MAX_BACKOFF) * random.uniform(0.5, 1)
                with state.lock:
                    state.lock.wait_for(lambda: self._login != state.config[:2], pause)

    def send(self, timeout: float = 5.0) -> bool:
        """One batch. False if the board did not take it."""
        state = self._state
        with state.lock:
            batch = self._take_batch()
            self._seq += 1
            body = {
                "relay": self._id,
                "seq": self._seq,
                "machine": state.config.machine,
                "sessions": [sent.report for sent in batch],
            }
            self._in_flight_since = time.monotonic()
        self._store.secure([sent.session.session_id for sent in batch])
        try:
            receipt = Fields(self._connection().call("POST", "/events", body, timeout))
            if "notices" not in receipt:
                raise Failure(f"{self._login[0]} does not answer as a board does")
        except Failure as failure:
            with state.lock:
                self._failed(batch, failure)
            return False
        with state.lock:
            self._succeeded(batch, receipt)
        return True

    def _vouch(self) -> None:
        """Without a process there is nothing to vouch for, and the row is left to its TTL."""
        if self._login != self._state.config[:2]:
            self._login, self.problem = self._state.config[:2], ""
            if self._board:
                self._board.close()
            self._board = None
        for session in self._state.live():
            if session.pid:
                self._state.unsent[session.session_id] = True

    def _connection(self) -> Board:
        if not all(self._login):
            raise Failure("not logged in")
        self._board = self._board or Board(*self._login)
        return self._board

    def _has_work(self) -> bool:
        state = self._state
        return any(reports.is_ready(state, state.sessions[key]) for key in state.unsent)

    def _is_awaited(self) -> bool:
        return any(self._state.mailboxes[key].question() for key in self._state.unsent)

    def _take_batch(self) -> list[_Sent]:
        state, size = self._state, 0
        batch: list[_Sent] = []
        for session_id, with_files in list(state.unsent.items()):
            session = state.sessions[session_id]
            if not reports.is_ready(state, session):
                continue
            question = state.mailboxes[session_id].question()
            report = reports.report(state, session, question, with_files)
            size += len(encode(report))
            if batch and (size > MAX_BATCH_BYTES or len(batch) >= self._batch_size):
                break
            batch.append(_Sent(session, question, report))
            del state.unsent[session_id]
        return batch

    def _failed(self, batch: list[_Sent], failure: Failure) -> None:
        state = self._state
        rejected = isinstance(failure, Refused) and failure.status in (400, 413)
        if rejected and len(batch) == 1:
            log.warning("the board rejected a session: %s", failure)
            self._succeeded(batch, Fields(None))
            return
        if rejected:
            self._batch_size = 1  # To find the one at fault, which must not silence the rest.
        if str(failure) != self.problem:
            log.warning("%s", failure)
        self.problem, self._in_flight_since = str(failure), None
        for session, _, _ in batch:
            if session.session_id in state.sessions:
                state.unsent[session.session_id] = True
        state.lock.notify_all()

    def _succeeded(self, batch: list[_Sent], receipt: Fields) -> None:
        state = self._state
        if self.problem:
            log.info("the board is back")
            # It may have come back with an empty database.
            sent = {session.session_id for session, _, _ in batch}
            state.unsent.update(dict.fromkeys(state.sessions.keys() - sent, True))
        self.problem, self._in_flight_since = "", None
        for notice in receipt.children("notices"):
            if reader := state.sessions.get(notice.text("session_id")):
                reader.told = (reader.told + notice.texts("marks"))[-MAX_TOLD:]
                mailbox = state.mailboxes[reader.session_id]
                mailbox.deliver(notice.text("agent_id"), notice.text("text"))
                state.unsaved = True
        for session_id, reason in receipt.child("refused").raw.items():
            log.warning("the board refused %s: %s", session_id, reason)
        alone = receipt.texts("alone")
        for session, question, report in batch:
            if state.sessions.get(session.session_id) is not session:
                continue
            if question:
                state.mailboxes[session.session_id].settle(question, session.session_id in alone)
            if session.handoff is not None and report.get("park") is session.handoff:
                session.parking, session.handoff, state.unsaved = "", None, True
            if report.get("ended"):
                state.forget(session)
        if not state.unsent:
            self._batch_size = MAX_BATCH
        state.lock.notify_all()
