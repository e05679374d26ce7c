"""One session's timeline in the relay: from its transcript if it has one, or else its hooks."""

from __future__ import annotations

import contextlib
from collections import deque

from standup_client.agents.claude_files import find_transcript
from standup_client.agents.events import Event
from standup_client.relay.session import Session
from standup_client.transcripts.entries import MAX_ENTRIES, Entry, Sharing, shares_less
from standup_client.transcripts.hooks import HookLog
from standup_client.transcripts.lines import Replaced
from standup_client.transcripts.outbox import Outbox
from standup_client.transcripts.transcript import Transcript

# Claude Code creates its transcript a moment after the first prompt's hook.
TRANSCRIPT_DUE = 3.0


class Follower:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.place: dict[str, object] = {}
        # Filled by hooks' threads. All the rest belongs to the layer's own.
        self.heard: deque[tuple[Event, float]] = deque(maxlen=MAX_ENTRIES)
        self.outbox = Outbox(session.session_id)
        self.transcript: Transcript | None = None
        self._source = (session.share, session.transcript)
        self._sharing: Sharing | None = None
        self._hooks = HookLog()
        self._from_hooks: deque[Entry] = deque(maxlen=MAX_ENTRIES)
        self._sends_hooks = False

    @property
    def has_backlog(self) -> bool:
        return bool(self.transcript and (self.transcript.unread or self.transcript.is_behind))

    def start_over(self, reset: bool) -> None:
        """With `reset`, the board forgets what it had."""
        self.transcript, self.outbox = None, Outbox(self.session.session_id, reset)

    def read(self, thorough: bool) -> bool:
        """What is new, and whether there was any."""
        session = self.session
        if session.discovered and session.ended_at and not session.transcript:
            # It came and went before the watcher had found its file.
            session.transcript = find_transcript(session.config_folder, session.session_id)
        if self._sharing and shares_less(session.share, self._sharing.level):
            # What hooks told cannot be read again at the new level, so it goes.
            self._hooks = HookLog()
            self._from_hooks.clear()
            self.start_over(reset=True)
        if self._source != (session.share, session.transcript):
            self._source, self._sharing = (session.share, session.transcript), None
            if self.transcript:
                self.start_over(reset=self.outbox.has_sent)
        sharing = self._sharing = self._sharing or Sharing(session.share, session.root)
        while self.heard:
            event, at = self.heard.popleft()
            if not (self.transcript and self.transcript.has_entries):
                self._from_hooks += self._hooks.tell(event, at, sharing)
        if self.transcript:
            try:
                return self.transcript.poll(thorough)
            except Replaced:
                self.start_over(reset=True)
        if self._expects_transcript:
            with contextlib.suppress(OSError):
                self.transcript = Transcript(session.config_folder, session.transcript, sharing)
        return self.transcript is not None

    def dig(self) -> bool:
        """One block of history. False when there is none."""
        if not (self.transcript and self.transcript.unread):
            return False
        try:
            self.transcript.dig()
        except Replaced:
            self.start_over(reset=True)
        return True

    def post(self, now: float, changed: bool) -> None:
        """Moves what has been read into the outbox."""
        session, transcript, waiting = self.session, self.transcript, self._from_hooks
        entries = transcript.take() if transcript else []
        if transcript and transcript.has_entries:
            waiting.clear()
            if self._sends_hooks:
                self.outbox, self._sends_hooks = Outbox(session.session_id, reset=True), False
            if changed:
                self.outbox.put({**self.place, **transcript.about()}, transcript.agents(), entries)
        elif waiting and (
            self._sends_hooks
            or not self._expects_transcript
            or now - waiting[0].at > TRANSCRIPT_DUE
        ):
            title = session.words(session.title or session.last_prompt) or None
            about = {**self.place, "title": title, "share": session.share, "source": "hooks"}
            self.outbox.put(about, self._hooks.agents(), waiting)
            self._sends_hooks = True
            waiting.clear()

    @property
    def _expects_transcript(self) -> bool:
        return bool(self.session.config_folder and self.session.transcript)
