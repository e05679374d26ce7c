"""A session's main file and its subagents' files, as one story.

History is read backwards. The newest entries are all that the board keeps, so they come first, and
whatever is older is only skimmed for its tokens.
"""

from __future__ import annotations

import contextlib
import math
import time

from standup_client.base.redact import summary
from standup_client.transcripts.entries import MAIN, MAX_ENTRIES, SIDE_CALLS, Agent, Entry
from standup_client.transcripts.lines import LineFile
from standup_client.transcripts.narrator import Narrator
from standup_client.transcripts.reader import Reader
from standup_client.transcripts.titles import Titles

# A subagent's file that has been still for this long is looked at only in a thorough poll.
DORMANT_AFTER = 15 * 60


class Transcript:
    def __init__(self, reader: Reader) -> None:
        """Raises OSError if the main file cannot be read."""
        self._reader = reader
        self.counter = reader.counter
        self._files = {MAIN: reader.open()}
        self._agents = {MAIN: Agent(MAIN)}
        self._by_call: dict[str, Agent] = {}
        self._open_subagents(from_start=False)
        self._describe_subagents()
        self._narrator = Narrator(self._by_call)
        self._given_title = ""
        self._generated_title = ""
        self._told: list[Entry] = []
        self.has_entries = False
        # Until enough of history has been read: the newest entries, in the order of their files.
        self._recent: dict[str, Entry] | None = {}
        self._horizon = -math.inf
        # For each file with history left to read, how far back in time it has been read.
        self._reached = {
            agent: file.modified_at if agent else math.inf
            for agent, file in self._files.items()
            if file.unread
        }
        if not self._reached:
            self._recent = None

    @property
    def unread(self) -> int:
        """Bytes of history."""
        return sum(self._files[agent].unread for agent in self._reached)

    @property
    def is_behind(self) -> bool:
        return any(file.is_behind for file in self._files.values())

    @property
    def tokens(self) -> dict[str, int] | None:
        """A total from part of the history would be wrong, so there is none until all is read."""
        return None if self._reached else self.counter.total()

    @property
    def damaged(self) -> int:
        return self._reader.damaged

    @property
    def titles(self) -> Titles:
        given, generated = summary(self._given_title), summary(self._generated_title)
        return self._narrator.titles._replace(given=given, generated=generated)

    @property
    def is_loading(self) -> bool:
        """Whether history is still being read."""
        return bool(self._reached)

    def agents(self) -> list[Agent]:
        """An agent's parent is whoever made the call that started it."""
        found = []
        for agent in self._agents.values():
            order = self._narrator.orders.get(agent.call or "")
            tokens = None if self._reached else self.counter.of(agent.id)
            if order:
                agent = agent._replace(parent=order.agent, label=agent.label or order.label or None)
            found.append(agent._replace(tokens=tokens))
        return found

    def take(self) -> list[Entry]:
        """The entries that are new or changed. The first are from the tail alone."""
        if self._recent and not self.has_entries:
            self._tell(list(self._recent.values()))
        told, self._told = self._told, []
        return told

    def poll(self, thorough: bool = True, final: bool = False) -> bool:
        """Reads what was appended, and says whether there was anything."""
        self._open_subagents(from_start=True)
        awake_since = 0 if thorough else time.time() - DORMANT_AFTER
        entries: list[Entry] = []
        grew = False
        for agent, file in self._files.items():
            if agent == MAIN or file.modified_at > awake_since or file.is_behind:
                lines = file.rest() if final else file.later()
                if lines:
                    block = self._reader.read(agent, lines)
                    entries += block.entries
                    self._given_title = block.given_title or self._given_title
                    self._generated_title = block.generated_title or self._generated_title
                    grew = True
        described = self._describe_subagents()
        if self._recent is not None:
            self._recent.update((entry.id, entry) for entry in entries)
        if self._recent is None or self.has_entries:
            self._tell(entries)
        return grew or described

    def dig(self) -> None:
        """Reads one block of history, from the file whose unread part is the most recent."""
        agent = max(self._reached, key=self._reached.__getitem__)
        if self._reached[agent] <= self._horizon:
            self._retell()
        file = self._files[agent]
        block = self._reader.read(agent, file.earlier(), only_totals=self._recent is None)
        self._given_title = self._given_title or block.given_title
        self._generated_title = self._generated_title or block.generated_title
        self._describe_subagents()
        if block.entries:
            self._reached[agent] = block.entries[0].at
            self._keep(block.entries)
            self._describe_subagents()
        if not file.unread:
            del self._reached[agent]
        if not self._reached:
            self._retell()

    def _keep(self, entries: list[Entry]) -> None:
        assert self._recent is not None
        # The block goes first, and its word on a message's tokens is the latest.
        block = {entry.id: entry for entry in entries}
        self._recent = {**block, **self._recent}
        self._recent.update(block)
        if len(self._recent) > MAX_ENTRIES:
            newest = sorted(self._recent.values(), key=lambda entry: entry.at)[-MAX_ENTRIES:]
            self._recent, self._horizon = {entry.id: entry for entry in newest}, newest[0].at

    def _retell(self) -> None:
        """The tail was told without knowing what came before it."""
        if self._recent is not None:
            recent, self._recent = self._recent, None
            self._narrator, self._told = Narrator(self._by_call), []
            self._tell(list(recent.values()))

    def _tell(self, entries: list[Entry]) -> None:
        if entries:
            self._told += self._narrator.tell(entries)
            self.has_entries = True

    def _open_subagents(self, from_start: bool) -> None:
        reader = self._reader
        for agent_id, path in reader.new_subagent_files().items():
            with contextlib.suppress(OSError):
                self._files[agent_id] = LineFile(reader.folder, path, from_start)
                if agent_id != SIDE_CALLS:
                    self._agents.setdefault(agent_id, Agent(agent_id))

    def _describe_subagents(self) -> bool:
        """Takes in what the reader has learned of subagents, and says whether there was any."""
        described = self._reader.new_subagents()
        for agent in described:
            self._agents[agent.id] = agent
            if agent.call:
                self._by_call[agent.call] = agent
        return bool(described)
