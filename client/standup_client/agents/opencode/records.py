"""The parts of OpenCode's messages, as entries."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from standup_client.agents.calls import call_entries
from standup_client.agents.opencode.database import SessionRows
from standup_client.agents.opencode.meanings import SEARCHES, failure, tool_of
from standup_client.base.loose import Fields
from standup_client.base.redact import safe_line, summary
from standup_client.transcripts.entries import MAIN, Agent, Entry, as_id
from standup_client.transcripts.reader import Block, Opening, Reader
from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.tokens import named

# A session is called this, and a time, until the model has named it.
_UNTITLED = "New session - "


class OpenCodeReader(Reader):
    def __init__(self, folder: str, path: str, redactor: Redactor) -> None:
        super().__init__(folder, path, redactor)
        self._session_id = os.path.basename(path)
        self._new_subagents: list[Agent] = []
        # The hash of each entry's id. A part comes again whenever it changes.
        self._told: set[int] = set()

    @classmethod
    def opening(cls, path: str, lines: Iterable[bytes]) -> Opening | None:
        """No file is one session's."""
        return None

    def open(self) -> SessionRows:
        return SessionRows(self.path)

    def new_subagents(self) -> list[Agent]:
        described, self._new_subagents = self._new_subagents, []
        return described

    def read(self, agent: str, lines: Iterable[bytes], only_totals: bool = False) -> Block:
        entries = []
        title = ""
        for row in map(Fields.parse, lines):
            title = row.text("title") or title
            for entry in self._entries(row):
                if not only_totals and 0 < entry.at < 1e11 and hash(entry.id) not in self._told:
                    self._told.add(hash(entry.id))
                    entries.append(entry)
        return Block(entries, generated_title="" if title.startswith(_UNTITLED) else title)

    def _entries(self, row: Fields) -> Iterator[Entry]:
        part, name = row.child("part"), as_id(row.text("id"))
        kind = part.text("type")
        agent = MAIN if row.text("session") == self._session_id else as_id(row.text("session"))
        at = row.number("time") / 1000
        if error := row.child("error"):
            is_aborted = error.text("name") == "MessageAbortedError"
            problem = "interrupted" if is_aborted else failure(error)[1]
            yield Entry(f"finish:{name}", "finish", at, agent, problem=problem, ok=False)
        elif kind == "text" and not part.flag("synthetic") and not row.number("is_summary"):
            yield from self._text(row, name, at, agent)
        elif kind == "tool":
            yield from self._call(part, agent)
        elif kind == "compaction":
            yield Entry(f"compact:{name}", "compact", at, agent)
        elif kind == "step-finish":
            # A fork begins with a copy of its parent's messages, which the parent has counted.
            if not row.number("is_copy"):
                yield from self._usage(part.child("tokens"), name, at, agent)
            if part.text("reason") == "stop" and not row.number("is_summary"):
                yield Entry(f"finish:{name}", "finish", at, agent, ok=True)

    def _text(self, row: Fields, name: str, at: float, agent: str) -> Iterator[Entry]:
        part = row.child("part")
        text = part.text("text").strip()
        if row.text("role") == "user":
            if agent == MAIN:  # A subagent's prompt is its order.
                yield self.redactor.prompt(f"user:{name}", row.number("message_time") / 1000, text)
        elif text and part.child("time").number("end"):
            shared = self.redactor.message(text)
            yield Entry(f"say:{name}", "say", at, agent, shared, len(text.split()))

    def _call(self, part: Fields, agent: str) -> Iterator[Entry]:
        """A call whose arguments are still arriving has no time yet, and is left for later."""
        state = part.child("state")
        arguments, time = state.child("input"), state.child("time")
        tool = tool_of(part.text("tool"), part.text("callID"), arguments)
        call, order = as_id(tool.call_id), arguments.text("prompt")
        subagent_id = as_id(state.child("metadata").text("sessionId"))
        if tool.delegates and subagent_id:
            label = summary(tool.delegates) or None
            agent_type = safe_line(arguments.text("subagent_type"), 80) or None
            self._new_subagents.append(Agent(subagent_id, agent, call, label, agent_type))
        started_at, ended_at = time.number("start") / 1000, time.number("end") / 1000
        yield from call_entries(self.redactor, tool, started_at, agent, order, SEARCHES)
        ok = state.text("status") == "completed"
        yield Entry(f"results:{call}", "results", ended_at, agent, call=call, ok=ok)

    def _usage(self, tokens: Fields, name: str, at: float, agent: str) -> Iterator[Entry]:
        cache = tokens.child("cache")
        output = tokens.number("output") + tokens.number("reasoning")
        counts = (tokens.number("input"), output, cache.number("read"), cache.number("write"))
        if spent := self.counter.count(agent, name, counts):
            yield Entry(f"usage:{name}", "usage", at, agent, tokens=named(spent))
