"""What the board has yet to hear of one timeline. Sending any of it twice is harmless."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from standup_client import sharing
from standup_client.api.board import Board, session_path
from standup_client.base.errors import Refused
from standup_client.transcripts.entries import MAX_ENTRIES, Agent, Entry
from standup_client.transcripts.transcript import Transcript

MAX_BATCH = 500
MAX_BATCH_AGENTS = 100
# A character may take four bytes, and a request one MiB.
MAX_BATCH_CHARACTERS = 180_000
TIMEOUT = 10.0


class Forgotten(Exception):
    """The board no longer has what it was sent before."""


class About(NamedTuple):
    repo: str | None = None
    machine: str | None = None
    agent: str | None = None
    title: str | None = None
    source: str = "transcript"
    tokens: dict[str, int] | None = None
    damaged: int = 0
    loading: bool = False

    def of(self, transcript: Transcript) -> About:
        """With what only the transcript can tell."""
        return self._replace(
            tokens=transcript.tokens, damaged=transcript.damaged, loading=transcript.is_loading
        )


class Outbox:
    def __init__(self, session_id: str, reset: bool = False) -> None:
        self._path = session_path(session_id, "timeline")
        self._reset = reset
        self._epoch = ""
        self._entries: dict[str, Entry] = {}
        self._agents: dict[str, Agent] = {}
        self._sent_agents: dict[str, Agent] = {}
        self._about = About()
        self._sent_about = About()
        self.sent_at = 0.0

    @property
    def has_sent(self) -> bool:
        return bool(self._epoch)

    @property
    def unsent(self) -> int:
        return len(self._entries)

    @property
    def has_news(self) -> bool:
        """A timeline begins with its first entry."""
        changed = self._agents or self._about != self._sent_about
        return bool(self._reset or self._entries or (self.has_sent and changed))

    def put(self, about: About, agents: Iterable[Agent], entries: Iterable[Entry]) -> None:
        self._about = about
        self._agents = {a.id: a for a in agents if a != self._sent_agents.get(a.id)}
        self._entries.update((entry.id, entry) for entry in entries)
        for oldest in list(islice(self._entries, max(len(self._entries) - MAX_ENTRIES, 0))):
            del self._entries[oldest]

    def send(self, board: Board, level: str, now: float) -> None:
        """Sends one batch. One that the board calls invalid is dropped, to hold up no other."""
        entries = self._batch()
        agents = list(islice(self._agents.values(), MAX_BATCH_AGENTS))
        body = {
            "about": {**sharing.public(self._about, level), "share": level},
            "reset": self._reset,
            "sent_at": now,
            "agents": [sharing.public(agent, level) for agent in agents],
            "events": [as_event(sharing.public(entry, level)) for entry in entries],
        }
        self.sent_at = now
        try:
            epoch = str(board.call("POST", self._path, body, TIMEOUT).get("epoch", ""))
        except Refused as refusal:
            if refusal.status in (400, 413):
                self._settle(entries, agents)
            raise
        self._settle(entries, agents)
        known, self._epoch = self._epoch, epoch
        if known and known != epoch:
            raise Forgotten

    def _batch(self) -> list[Entry]:
        batch, size = [], 0
        for entry in islice(self._entries.values(), MAX_BATCH):
            size += 100 + sum(
                len(text or "") for text in (entry.text, entry.headline, entry.path, entry.beat)
            )
            if size > MAX_BATCH_CHARACTERS:
                break
            batch.append(entry)
        return batch

    def _settle(self, entries: list[Entry], agents: list[Agent]) -> None:
        self._reset, self._sent_about = False, self._about
        for entry in entries:
            del self._entries[entry.id]
        for agent in agents:
            self._sent_agents[agent.id] = self._agents.pop(agent.id)


def as_event(fields: dict[str, Any]) -> dict[str, Any]:
    """An entry's public fields, as the board names them. It has one field for each of two pairs."""
    for ours, boards in (("headline", "text"), ("problem", "label")):
        if ours in fields:
            fields.setdefault(boards, fields.pop(ours))
    return fields
