"""The thread that reads and sends every session's timeline."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable

from standup_client.base.errors import Failure
from standup_client.relay.core.effects import FollowTimeline
from standup_client.relay.core.events import Login, TranscriptRead
from standup_client.relay.sinks.connections import Connections
from standup_client.relay.threads import Emit, log
from standup_client.relay.timelines.follower import Follower
from standup_client.transcripts.outbox import Forgotten
from standup_client.transcripts.tokens import TokenCounter

READ_EVERY = 0.25
THOROUGH_EVERY = 8
# A session that has been this quiet is read only in the thorough rounds, until it has news.
RESTS_AFTER = 30.0
# History is read for this long at a time, and then new lines get their turn.
DIG_FOR = 0.1
RETRY_AFTER = 2.0
# The only way to learn that the board has lost a quiet session's timeline is to ask it.
CONFIRM_EVERY = 60.0
# A headless agent writes its last lines after its last hook.
LAST_LINES = 5.0
GIVE_UP_AFTER = 600.0


class Timelines:
    def __init__(
        self, emit: Emit, connections: Connections, clock: Callable[[], float] = time.time
    ) -> None:
        self._emit = emit
        self._connections = connections
        self._clock = clock
        self._news: deque[FollowTimeline] = deque()
        self._has_news = threading.Event()
        self._followers: dict[str, Follower] = {}
        self._rounds = 0
        self._problem = ""
        # The login whose board last failed, and when.
        self._failure = (Login(), 0.0)

    @property
    def is_busy(self) -> bool:
        return bool(self._followers or self._news)

    def follow(self, news: FollowTimeline) -> None:
        """Called by the relay's loop. All the rest belongs to this thread."""
        self._news.append(news)
        self.wake()

    def wake(self) -> None:
        self._has_news.set()

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            if self.step():
                continue
            if all(map(self._is_resting, self._followers.values())):
                self._has_news.wait(READ_EVERY * (THOROUGH_EVERY - 1))
                self._rounds = THOROUGH_EVERY - 1
            # News waits for the round, so that reading never competes with its hook.
            stopping.wait(READ_EVERY)
        self.step()

    def step(self) -> bool:
        """One round of reading and sending. True if there is more to do at once."""
        self._rounds += 1
        is_thorough = self._rounds % THOROUGH_EVERY == 0
        updated = self._take_news()
        followers = list(self._followers.values())
        _introduce(followers)
        due = [
            each
            for each in followers
            if is_thorough or each in updated or not self._is_resting(each)
        ]
        time_each = DIG_FOR / max(sum(follower.has_backlog for follower in due), 1)
        has_more = False
        for follower in due:
            try:
                has_more |= self._serve(follower, follower in updated, is_thorough, time_each)
            except Exception:
                # One session's strange transcript must not stop the others.
                log.exception("the timeline of %s failed", follower.session.session_id)
                del self._followers[follower.session.session_id]
        return has_more

    def _take_news(self) -> set[Follower]:
        self._has_news.clear()
        updated = set()
        while self._news:
            session, event = self._news.popleft()
            follower = self._followers.get(session.session_id)
            if follower is None:
                follower = self._followers[session.session_id] = Follower(session)
            follower.update(session, event)
            follower.active_at = self._clock()
            updated.add(follower)
        return updated

    def _serve(self, follower: Follower, is_updated: bool, thorough: bool, dig_for: float) -> bool:
        was_open = follower.transcript is not None
        has_read = follower.read(thorough)
        # Each gets at least one block, so that a large transcript holds up no other. One that has
        # just been opened first waits to be introduced to the others.
        deadline = time.monotonic() + dig_for
        while was_open and follower.dig():
            has_read = True
            if time.monotonic() > deadline:
                break
        if has_read:
            follower.active_at = self._clock()
        if has_read or is_updated or follower.is_unfinished:
            follower.fill_outbox(self._clock())
        transcript = follower.transcript
        # A conversation that is resumed is a new session to the relay, and starts with no tokens.
        lacks_tokens = is_updated and not follower.session.has_tokens
        if transcript and (has_read or lacks_tokens):
            self._emit(
                TranscriptRead(follower.session.session_id, transcript.titles, transcript.tokens)
            )
        has_sent = self._send(follower)
        self._retire_if_over(follower)
        return follower.has_backlog or (has_sent and follower.outbox.has_news)

    def _send(self, follower: Follower) -> bool:
        outbox, login, now = follower.outbox, follower.session.login, self._clock()
        is_unconfirmed = outbox.has_sent and abs(now - outbox.sent_at) > CONFIRM_EVERY
        failed_login, failed_at = self._failure
        is_paused = login == failed_login and abs(now - failed_at) < RETRY_AFTER
        if not (outbox.has_news or is_unconfirmed) or is_paused or not all(login):
            return False
        if follower.look_up_level():
            follower.active_at = now
            return False
        try:
            with self._connections.to(login) as board:
                outbox.send(board, follower.level, now)
        except Forgotten:
            follower.start_over(reset=False)
        except Failure as failure:
            if str(failure) != self._problem:
                log.warning("a timeline was not sent: %s", failure)
            self._problem = str(failure)
            self._failure = (login, self._clock())
            return False
        self._problem = ""
        return True

    def _is_resting(self, follower: Follower) -> bool:
        # Without a transcript, there is nothing to read until a hook comes.
        rests_after = RESTS_AFTER if follower.session.transcript else 0
        is_quiet = self._clock() - follower.active_at > rests_after
        return is_quiet and not follower.is_unfinished

    def _retire_if_over(self, follower: Follower) -> None:
        patience = GIVE_UP_AFTER if follower.is_unfinished else LAST_LINES
        if follower.session.is_over and self._clock() - follower.active_at > patience:
            del self._followers[follower.session.session_id]


def _introduce(followers: list[Follower]) -> None:
    """A fork lies beside its parent, and not every release marks the messages that it copied."""
    folders: dict[str, list[TokenCounter]] = {}
    for follower in followers:
        if follower.transcript:
            counters = folders.setdefault(os.path.dirname(follower.session.transcript), [])
            counters.append(follower.transcript.counter)
            follower.transcript.counter.others = counters
