"""One session's timeline: from its transcript if it has one, or else from its hooks."""

from __future__ import annotations

import contextlib
from collections import deque

from standup_client import sharing
from standup_client.agents.events import AgentEvent
from standup_client.agents.registry import ADAPTERS
from standup_client.base.config import FULL
from standup_client.relay.core.effects import Followed
from standup_client.relay.timelines.hook_log import HookLog
from standup_client.transcripts.entries import MAX_ENTRIES, Entry
from standup_client.transcripts.lines import Replaced
from standup_client.transcripts.outbox import About, Outbox
from standup_client.transcripts.reader import Reader
from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.transcript import Transcript

# An agent may create its transcript a moment after the first prompt's hook.
TRANSCRIPT_DUE = 3.0


class Follower:
    def __init__(self, session: Followed) -> None:
        self.session = session
        self.level = sharing.level_of(session.consent)
        self.outbox = Outbox(session.session_id)
        self.transcript: Transcript | None = None
        # When it last had news of any kind.
        self.active_at = 0.0
        self._redactor = self._new_redactor()
        self._heard: deque[AgentEvent] = deque(maxlen=MAX_ENTRIES)
        self._hooks = HookLog()
        self._from_hooks: deque[Entry] = deque(maxlen=MAX_ENTRIES)
        self._sends_hooks = False

    @property
    def has_backlog(self) -> bool:
        return bool(self.transcript and (self.transcript.unread or self.transcript.is_behind))

    @property
    def is_unfinished(self) -> bool:
        return bool(self._heard or self._from_hooks or self.has_backlog or self.outbox.has_news)

    def update(self, session: Followed, event: AgentEvent | None) -> None:
        before, self.session = self.session, session
        if event:
            self._heard.append(event)
        if session.login != before.login and self.outbox.has_sent:
            self.start_over(reset=False)
        if session.transcript != before.transcript and self.transcript:
            self.start_over(reset=self.outbox.has_sent)
        if (session.level, session.consent) != (before.level, before.consent):
            self.look_up_level()

    def look_up_level(self) -> bool:
        """Starts afresh if the level in force has changed, and says whether it has."""
        before, self.level = self.level, sharing.level_of(self.session.consent)
        if self.level == before:
            return False
        self._redactor = self._new_redactor()
        shares_less = sharing.is_stricter(self.level, before)
        if shares_less:
            # What hooks told cannot be read again at the new level, so it goes.
            self._hooks = HookLog()
            self._from_hooks.clear()
        if shares_less or self.transcript:
            self.start_over(reset=self.outbox.has_sent and self.level != sharing.OFF)
        return True

    def start_over(self, reset: bool) -> None:
        """With `reset`, the board forgets what it had."""
        self.transcript = None
        self.outbox = Outbox(self.session.session_id, reset)

    def read(self, thorough: bool) -> bool:
        """Reads what is new, and says whether the transcript had any."""
        if self.level == sharing.OFF:
            self._heard.clear()
            return False
        while self._heard:
            event = self._heard.popleft()
            if not (self.transcript and self.transcript.has_entries):
                self._from_hooks += self._hooks.tell(event, self._redactor)
        if self.transcript:
            try:
                return self.transcript.poll(thorough)
            except Replaced:
                self.start_over(reset=True)
        session = self.session
        if reader := self._reader:
            with contextlib.suppress(OSError):
                self.transcript = Transcript(
                    reader(session.agent_folder, session.transcript, self._redactor)
                )
        return self.transcript is not None

    def dig(self) -> bool:
        """Reads one block of history. False when there is none."""
        if not (self.transcript and self.transcript.unread):
            return False
        try:
            self.transcript.dig()
        except Replaced:
            self.start_over(reset=True)
        return True

    def fill_outbox(self, now: float) -> None:
        session, transcript, waiting = self.session, self.transcript, self._from_hooks
        about = About(session.repo, session.machine, session.agent, session.title or None)
        entries = transcript.take() if transcript else []
        if transcript and transcript.has_entries:
            waiting.clear()
            if self._sends_hooks:
                self._sends_hooks = False
                self.outbox = Outbox(session.session_id, reset=True)
            self.outbox.put(about.of(transcript), transcript.agents(), entries)
            return
        is_overdue = bool(waiting) and now - waiting[0].at > TRANSCRIPT_DUE
        if self._sends_hooks or is_overdue or (waiting and self._reader is None):
            self._sends_hooks = True
            self.outbox.put(about._replace(source="hooks"), self._hooks.agents(), waiting)
            waiting.clear()

    @property
    def _reader(self) -> type[Reader] | None:
        session = self.session
        adapter = ADAPTERS.get(session.agent)
        return adapter.reader if adapter and session.agent_folder and session.transcript else None

    def _new_redactor(self) -> Redactor:
        return Redactor(self.session.consent.root, keeps_messages=self.level == FULL)
