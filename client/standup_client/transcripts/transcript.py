"""A session's main file and its subagents' files, as one story.

History is read backwards. The newest entries are all that the board keeps, so they come first, and
whatever is older is only skimmed for its tokens.
"""

from __future__ import annotations

import contextlib
import math
import os
import re
import time

from standup_client.redact import safe_line
from standup_client.shapes import Fields
from standup_client.transcripts.entries import MAIN, MAX_ENTRIES, Agent, Entry, Sharing, as_id
from standup_client.transcripts.lines import BLOCK, LineFile, open_within
from standup_client.transcripts.narrator import Narrator
from standup_client.transcripts.records import TITLES, Records

# A subagent's file that has been still for this long is looked at only in a thorough poll.
DORMANT_AFTER = 15 * 60

_SUBAGENT_FILE = re.compile(r"agent-(.+)\.jsonl")


class Transcript:
    def __init__(self, folder: str, path: str, sharing: Sharing) -> None:
        """Nothing outside `folder` is read."""
        self._folder, self._sharing = folder, sharing
        self._subfolder = os.path.join(path.removesuffix(".jsonl"), "subagents")
        self._records = Records(sharing)
        self.tally = self._records.tally
        self._files = {MAIN: LineFile(folder, path)}
        self._agents = {MAIN: Agent(MAIN)}
        self._by_call: dict[str, Agent] = {}
        self._undescribed: dict[str, str] = {}
        self._listed: set[str] = set()
        self._find_subagents(from_start=False)
        self._narrator = Narrator(self._by_call)
        self._titles: dict[str, str] = {}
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
        return None if self._reached else self.tally.total()

    @property
    def damaged(self) -> int:
        return self._records.damaged

    @property
    def title(self) -> str:
        return next(filter(None, map(self._titles.get, TITLES)), "")

    @property
    def last_prompt(self) -> str:
        return self._narrator.last_prompt

    def about(self) -> dict[str, object]:
        return {
            "title": self._sharing.label(self.title or self.last_prompt),
            "share": self._sharing.level,
            "tokens": self.tokens,
            "damaged": self.damaged,
            "loading": bool(self._reached),
        }

    def agents(self) -> list[Agent]:
        """An agent's parent is whoever made the call that its `.meta.json` names."""
        found = []
        for agent in self._agents.values():
            order = self._narrator.orders.get(agent.call or "")
            tokens = None if self._reached else self.tally.of(agent.id)
            parent = order.agent if order else agent.parent
            found.append(agent._replace(parent=parent, tokens=tokens))
        return found

    def take(self) -> list[Entry]:
        """The entries that are new or changed. The first are from the tail alone."""
        if self._recent and not self.has_entries:
            self._tell(list(self._recent.values()))
        told, self._told = self._told, []
        return told

    def poll(self, thorough: bool = True, final: bool = False) -> bool:
        """Reads what was appended, and says whether there was anything."""
        described = self._find_subagents(from_start=True)
        awake_since = 0 if thorough else time.time() - DORMANT_AFTER
        entries, grew = [], False
        for agent, file in self._files.items():
            if agent == MAIN or file.modified_at > awake_since or file.is_behind:
                lines = file.rest() if final else file.later()
                if lines:
                    found, titles = self._records.read(agent, lines)
                    entries += found
                    self._titles.update(titles)
                    grew = True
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
        entries, titles = self._records.read(agent, file.earlier(), self._recent is None)
        self._titles = {**titles, **self._titles}
        if entries:
            self._reached[agent] = entries[0].at
            self._keep(entries)
        if not file.unread:
            del self._reached[agent]
        if not self._reached:
            self._retell()

    def _keep(self, entries: list[Entry]) -> None:
        assert self._recent is not None
        # The block goes first, and its word on a message's tokens is the latest.
        block = {entry.id: entry for entry in entries}
        self._recent = {**block, **self._recent, **block}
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

    def _find_subagents(self, from_start: bool) -> bool:
        try:
            names = set(os.listdir(self._subfolder)) - self._listed
        except OSError:
            return False
        for name in sorted(names):
            self._listed.add(name)
            if match := _SUBAGENT_FILE.fullmatch(name):
                agent, path = as_id(match[1]), os.path.join(self._subfolder, name)
                with contextlib.suppress(OSError):
                    self._files[agent] = LineFile(self._folder, path, from_start)
                    self._agents[agent] = Agent(agent)
                    self._undescribed[agent] = f"agent-{match[1]}.meta.json"
        waiting = [item for item in self._undescribed.items() if item[1] in self._listed]
        return sum(self._describe(*item) for item in waiting) > 0

    def _describe(self, agent_id: str, name: str) -> bool:
        try:
            with open_within(self._folder, os.path.join(self._subfolder, name)) as file:
                meta = Fields.parse(file.read(BLOCK))
        except OSError:
            meta = Fields(None)
        if not meta:
            return False  # It may be half written.
        del self._undescribed[agent_id]
        agent = self._agents[agent_id] = Agent(
            agent_id,
            as_id(meta.text("parentAgentId")),
            as_id(meta.text("toolUseId")) or None,
            self._sharing.label(meta.text("description")),
            safe_line(meta.text("agentType"), 80) or None,
            meta.text("requestShape") == "background",
        )
        if agent.call:
            self._by_call[agent.call] = agent
        return True
