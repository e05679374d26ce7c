"""The timeline's part in the relay. One thread reads and sends, and no hook waits for it."""

from __future__ import annotations

import os
import sys
import time

from standup_client.agents.events import Event
from standup_client.api import Board
from standup_client.errors import Failure
from standup_client.relay.layer import Layer
from standup_client.relay.session import Session
from standup_client.relay.state import State, log
from standup_client.transcripts.follower import Follower
from standup_client.transcripts.outbox import Forgotten
from standup_client.transcripts.tally import Tally

POLL_EVERY = 0.25
THOROUGH_EVERY = 8
# History is read for this long at a time, and then new lines get their turn.
DIG_FOR = 0.1
RETRY_AFTER = 2.0
# The only way to learn that the board has lost a quiet session's timeline is to ask it.
CONFIRM_EVERY = 60.0
# A headless agent writes its last lines after its last hook.
LAST_LINES = 5.0
GIVE_UP_AFTER = 600.0
# A hook's thread waits this long for the GIL after each system call, and by default it is 5 ms.
SWITCH_INTERVAL = 0.0001


class Timelines(Layer):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._followers: dict[str, Follower] = {}
        self._board: Board | None = None
        self._login = ("", "")
        self._rounds = 0
        self._retry_at = 0.0
        self._sent_at: dict[str, float] = {}
        self._problem = ""

    def observe(self, session: Session, event: Event) -> None:
        self._follower(session).heard.append((event, self.state.clock()))

    def is_busy(self) -> bool:
        return bool(self._followers)

    def run(self) -> None:
        sys.setswitchinterval(SWITCH_INTERVAL)
        while not self.state.stopping.wait(0 if self.step() else POLL_EVERY):
            pass
        self.step()
        self.close()

    def close(self) -> None:
        if self._board:
            self._board.close()
        self._board = None

    def step(self) -> bool:
        """One round of reading and sending. True if there is more to do at once."""
        followers = self._gather()
        self._rounds += 1
        changed = {f for f in followers if f.read(self._rounds % THOROUGH_EVERY == 0)}
        _introduce(followers)
        changed.update(self._dig(followers))
        more = False
        for follower in followers:
            follower.post(self.state.clock(), follower in changed)
            self._fill_row(follower, follower in changed)
            sent = self._send(follower)
            more = more or follower.has_backlog or (sent and follower.outbox.has_news)
            self._retire(follower)
        return more

    def _follower(self, session: Session) -> Follower:
        if session.session_id not in self._followers:
            self._followers[session.session_id] = Follower(session)
        follower = self._followers[session.session_id]
        follower.session = session  # A conversation that is resumed is a new one.
        return follower

    def _gather(self) -> list[Follower]:
        state = self.state
        with state.lock:
            for session in state.sessions.values():
                if session.ended_at and state.clock() - session.ended_at > LAST_LINES:
                    continue
                survey = state.surveys.get(session.root)
                self._follower(session).place = {
                    "repo": survey.place.repo if survey and survey.place else None,
                    "machine": state.config.machine,
                    "agent": session.agent,
                }
            followers, login = list(self._followers.values()), state.config[:2]
        if login != self._login:
            self.close()
            self._login, self._retry_at = login, 0
            for follower in followers:
                if follower.outbox.has_sent:
                    follower.start_over(reset=False)
        return followers

    def _dig(self, followers: list[Follower]) -> list[Follower]:
        """Each gets at least one block, so a large transcript holds up no other."""
        digging = [follower for follower in followers if follower.has_backlog]
        for follower in digging:
            deadline = time.monotonic() + DIG_FOR / len(digging)
            while follower.dig() and time.monotonic() < deadline:
                pass
        return digging

    def _fill_row(self, follower: Follower, changed: bool) -> None:
        session, transcript = follower.session, follower.transcript
        if transcript is None or not (changed or session.tokens is None):
            return
        title, prompt = session.words(transcript.title), session.words(transcript.last_prompt)
        with self.state.lock:
            before = (session.title, session.tokens, session.last_prompt)
            session.title = title or session.words(session.title)
            session.tokens = transcript.tokens or session.tokens
            if session.discovered:
                session.last_prompt = prompt
            listed = self.state.sessions.get(session.session_id) is session
            if listed and before != (session.title, session.tokens, session.last_prompt):
                self.state.changed(session)

    def _send(self, follower: Follower) -> bool:
        outbox, session_id, now = follower.outbox, follower.session.session_id, time.monotonic()
        unconfirmed = outbox.has_sent and now - self._sent_at[session_id] > CONFIRM_EVERY
        if not (outbox.has_news or unconfirmed) or now < self._retry_at or not all(self._login):
            return False
        self._sent_at[session_id] = now
        try:
            self._board = self._board or Board(*self._login)
            outbox.send(self._board)
        except Forgotten:
            follower.start_over(reset=False)
        except Failure as failure:
            if str(failure) != self._problem:
                log.warning("a timeline was not sent: %s", failure)
            self._problem, self._retry_at = str(failure), time.monotonic() + RETRY_AFTER
            return False
        self._problem = ""
        return True

    def _retire(self, follower: Follower) -> None:
        state = self.state
        with state.lock:
            session = follower.session
            if not session.ended_at and session.session_id in state.sessions:
                return
            quiet = state.clock() - max(session.ended_at, session.active_at)
            unfinished = follower.heard or follower.has_backlog or follower.outbox.has_news
            if quiet > (GIVE_UP_AFTER if unfinished else LAST_LINES):
                del self._followers[session.session_id]
                self._sent_at.pop(session.session_id, None)


def _introduce(followers: list[Follower]) -> None:
    """A fork lies beside its parent, and not every release marks the messages that it copied."""
    projects: dict[str, list[Tally]] = {}
    for follower in followers:
        if follower.transcript:
            tallies = projects.setdefault(os.path.dirname(follower.session.transcript), [])
            tallies.append(follower.transcript.tally)
            follower.transcript.tally.others = tallies
