"""What the board has yet to hear of one timeline. Sending any of it twice is harmless."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from itertools import islice

from standup_client.api import Board, session_path
from standup_client.errors import Refused
from standup_client.shapes import Fields
from standup_client.transcripts.entries import MAX_ENTRIES, Agent, Entry

MAX_BATCH = 500
MAX_BATCH_AGENTS = 100
# A character may take four bytes, and a request one MiB.
MAX_BATCH_CHARACTERS = 180_000
TIMEOUT = 10.0


class Forgotten(Exception):
    """The board no longer has what it was sent before."""


class Outbox:
    def __init__(self, session_id: str, reset: bool = False) -> None:
        self._path = session_path(session_id, "timeline")
        self._reset = reset
        self._epoch = ""
        self._entries: dict[str, Entry] = {}
        self._agents: dict[str, Agent] = {}
        self._sent_agents: dict[str, Agent] = {}
        self._about: Mapping[str, object] = {}
        self._sent_about: Mapping[str, object] = {}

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

    def put(
        self, about: Mapping[str, object], agents: Iterable[Agent], entries: Iterable[Entry]
    ) -> None:
        self._about = about
        self._agents = {a.id: a for a in agents if a != self._sent_agents.get(a.id)}
        self._entries.update((entry.id, entry) for entry in entries)
        for oldest in list(islice(self._entries, max(len(self._entries) - MAX_ENTRIES, 0))):
            del self._entries[oldest]

    def send(self, board: Board) -> None:
        """One batch. One that the board calls invalid is dropped, or it would hold up the rest."""
        entries, agents = self._batch(), list(islice(self._agents.values(), MAX_BATCH_AGENTS))
        body = {
            "about": self._about,
            "reset": self._reset,
            "sent_at": time.time(),
            "agents": [agent._asdict() for agent in agents],
            "events": [
                {name: value for name, value in zip(Entry._fields, entry) if value is not None}
                for entry in entries
            ],
        }
        try:
            epoch = Fields(board.call("POST", self._path, body, TIMEOUT)).text("epoch")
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
            size += 100 + sum(len(text or "") for text in (entry.text, entry.path, entry.beat))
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
