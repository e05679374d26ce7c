"""Copilot's log, as entries. Its subagents' records are in the same file."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from standup_client.agents.calls import call_entries
from standup_client.agents.copilot import log
from standup_client.agents.copilot.tools import SEARCHES, tool_of
from standup_client.base.loose import Fields
from standup_client.base.redact import safe_line, summary
from standup_client.transcripts.entries import MAIN, Agent, Entry, as_id
from standup_client.transcripts.lines import BLOCK, open_within
from standup_client.transcripts.reader import Block, Opening, Reader, timestamp
from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.tokens import named

_FOR_TOTALS = {"session.usage_record", "session.compaction_complete", "subagent.started"}
_FOR_ENTRIES = _FOR_TOTALS | {
    *("user.message", "assistant.message", "tool.execution_start", "tool.execution_complete"),
    *("system.notification", "abort", "session.error"),
}
_CREATED = re.compile(r"^created_at: ['\"]?([^\s'\"]+)", re.MULTILINE)


class CopilotReader(Reader):
    def __init__(self, folder: str, path: str, redactor: Redactor) -> None:
        super().__init__(folder, path, redactor)
        self._subagents: dict[str, Agent] = {}
        self._new_subagents: list[Agent] = []
        self._created_at = _created_at(folder, path)

    @classmethod
    def opening(cls, path: str, lines: Iterable[bytes]) -> Opening | None:
        first = Fields.parse(next(iter(lines), b""))
        data = first.child("data")
        if first.text("type") != "session.start" or not data.text("sessionId"):
            return None
        return Opening(data.text("sessionId"), data.child("context").text("cwd"))

    def new_subagents(self) -> list[Agent]:
        described, self._new_subagents = self._new_subagents, []
        return described

    def read(self, agent: str, lines: Iterable[bytes], only_totals: bool = False) -> Block:
        entries: list[Entry] = []
        for line in lines:
            if not log.is_worth_parsing(line, _FOR_TOTALS if only_totals else _FOR_ENTRIES):
                continue
            record = Fields.parse(line)
            at = timestamp(record.text("timestamp"))
            if 0 < at < 1e11:
                entries += self._entries(record, at)
            else:
                self.damaged += bool(line.strip())
        return Block([] if only_totals else entries)

    def _entries(self, record: Fields, at: float) -> Iterator[Entry]:
        kind, data = record.text("type"), record.child("data")
        line = Entry(as_id(record.text("id") or str(at)), "", at, as_id(record.text("agentId")))
        if kind == "session.usage_record":
            yield from self._usage(line, data.child("usage"))
        elif kind == "session.compaction_complete":
            yield from self._usage(line, data.child("compactionTokensUsed"))
            if data.flag("success"):
                yield _as("compact", line)
        elif kind == "subagent.started" and line.agent:
            self._describe(line.agent, data)
        elif kind == "user.message" and line.agent == MAIN and _is_typed(data):
            yield self.redactor.prompt(f"user:{line.id}", at, data.text("content"))
        elif kind == "assistant.message":
            yield from self._reply(line, data)
        elif kind == "tool.execution_start":
            tool = tool_of(data.text("toolName"), data.raw.get("arguments"))
            tool = tool._replace(call_id=data.text("toolCallId"))
            order = data.child("arguments").text("prompt")
            yield from call_entries(self.redactor, tool, at, line.agent, order, SEARCHES)
        elif kind == "tool.execution_complete":
            # An order to the background returns at once. Its report comes as a notification.
            if not data.child("result").text("content").startswith("Agent started in background"):
                call = as_id(data.text("toolCallId"))
                yield _as("results", line)._replace(call=call, ok=data.flag("success"))
        elif kind == "system.notification":
            news = data.child("kind")
            if subagent := self._subagents.get(as_id(news.text("agentId"))):
                ok = news.text("status") != "failed"
                yield _as("report", line)._replace(call=subagent.call, ok=ok)
        elif kind in ("abort", "session.error"):
            problem = "interrupted" if kind == "abort" else log.failure(data)[1]
            yield _as("finish", line)._replace(problem=problem, ok=False)

    def _reply(self, line: Entry, message: Fields) -> Iterator[Entry]:
        if text := message.text("content").strip():
            shared = self.redactor.message(text)
            yield _as("say", line)._replace(text=shared, words=len(text.split()))
        if not message.children("toolRequests"):
            yield _as("finish", line)._replace(ok=True)

    def _usage(self, line: Entry, usage: Fields) -> Iterator[Entry]:
        """A fork begins with a copy of its parent's records, which the parent has counted."""
        if line.at < self._created_at:
            return
        read, written = usage.number("cacheReadTokens"), usage.number("cacheWriteTokens")
        uncached = max(usage.number("inputTokens") - read - written, 0)
        counts = (uncached, usage.number("outputTokens"), read, written)
        if spent := self.counter.count(line.agent, line.id, counts):
            yield _as("usage", line)._replace(tokens=named(spent))

    def _describe(self, agent_id: str, start: Fields) -> None:
        subagent = Agent(
            agent_id,
            parent=as_id(start.text("parentId")),
            call=as_id(start.text("toolCallId")) or None,
            label=summary(start.text("agentDescription")) or None,
            type=safe_line(start.text("agentType"), 80) or None,
            background=start.text("executionMode") == "background",
        )
        self._subagents[agent_id] = subagent
        self._new_subagents.append(subagent)


def _as(kind: str, line: Entry) -> Entry:
    return line._replace(id=f"{kind}:{line.id}", kind=kind)


def _is_typed(message: Fields) -> bool:
    """Skills, other agents and autopilot speak as the user too."""
    return message.text("source") in ("", "user") and not message.flag("isAutopilotContinuation")


def _created_at(folder: str, path: str) -> float:
    """When the session was made, by the file beside its log. 0 if that does not tell."""
    try:
        with open_within(folder, os.path.join(os.path.dirname(path), "workspace.yaml")) as file:
            found = _CREATED.search(file.read(BLOCK).decode(errors="replace"))
    except OSError:
        return 0
    return timestamp(found[1]) if found else 0
