"""What an entry means in the light of those before it: beats, durations and reports. No I/O."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from standup_client.base.text import count
from standup_client.transcripts.entries import EDIT, READ, RUN, SEARCH, Agent, Entry
from standup_client.transcripts.titles import Titles

MAX_CALLS = 2000
MAX_NAMED_TOOLS = 3


class Beat:
    """One agent's consecutive tool calls."""

    def __init__(self) -> None:
        self.steps = 0
        self._counts: Counter[str] = Counter()
        self._files: set[tuple[str, str]] = set()
        self._tools: dict[str, None] = {}

    def add(self, call: Entry) -> None:
        self.steps += 1
        action = call.action or ""
        if not action:
            # An MCP tool is `mcp__server__tool`.
            self._tools[(call.tool or "").rpartition("__")[2]] = None
        if call.path:
            if (action, call.path) in self._files:
                return
            self._files.add((action, call.path))
        self._counts[action] += 1

    def __str__(self) -> str:
        parts, noun_said = [], False
        for action, times in self._counts.items():
            if action in (READ, EDIT):
                files = times if noun_said else count(times, "file")
                parts.append(f"{'read' if action == READ else 'edited'} {files}")
            elif action == RUN:
                parts.append(f"ran {count(times, 'command')}")
            elif action == SEARCH:
                parts.append(f"searched {'once' if times == 1 else count(times, 'time')}")
            elif len(self._tools) <= MAX_NAMED_TOOLS:
                parts.append(f"used {' and '.join(self._tools)}")
            else:
                parts.append(f"used {len(self._tools)} other tools")
            noun_said = action in (READ, EDIT)
        return ", ".join(parts)


class Narrator:
    def __init__(self, subagents: Mapping[str, Agent]) -> None:
        """`subagents` is by the call that ordered each, and may grow."""
        self._subagents = subagents
        self.orders: dict[str, Entry] = {}
        self.titles = Titles()
        self._calls: dict[str, Entry] = {}
        # The call that launched each subagent in the background, by what its reports call it.
        self._launches: dict[str, str] = {}
        self._beats: dict[str, Beat] = {}
        self._times: dict[str, float] = {}
        self._said: dict[str, str | None] = {}
        self._finished: set[str] = set()

    def tell(self, entries: Iterable[Entry]) -> list[Entry]:
        told = map(self._tell, sorted(entries, key=lambda entry: entry.at))
        return list(filter(None, told))

    def _tell(self, entry: Entry) -> Entry | None:
        agent, kind = entry.agent, entry.kind
        # Records are timed to the millisecond. Parting the ties lets viewers sort by time alone.
        if 0 <= (before := self._times.get(agent, 0)) - entry.at < 0.0009:
            entry = entry._replace(at=round(before + 1e-6, 6))
        self._times[agent] = entry.at
        if kind == "usage":
            return entry
        if kind == "launch":
            self._launches[entry.handle or ""] = entry.call or ""
            return None
        if kind in ("results", "report"):
            return self._answer(entry)
        if kind == "finish" and agent in self._finished and entry.ok:
            return None
        (self._finished.add if kind == "finish" else self._finished.discard)(agent)
        if kind == "tool":
            beat = self._beats.get(agent) or self._beats.setdefault(agent, Beat())
            beat.add(entry)
            _remember(self._calls, entry)
            return entry._replace(beat=str(beat), step=beat.steps, action=None)
        self._beats.pop(agent, None)
        if kind == "order":
            _remember(self.orders, entry)
        elif kind == "say":
            self._said[agent] = entry.text
        elif kind == "user" and entry.headline:
            self.titles = self.titles.after_prompt(entry.headline)
        return entry

    def _answer(self, entry: Entry) -> Entry | None:
        if entry.handle:
            entry = entry._replace(call=self._launches.get(entry.handle, entry.call), handle=None)
        call = entry.call or ""
        order, child = self.orders.get(call), self._subagents.get(call)
        if order is None and child is None:
            if entry.kind == "report":
                return None  # A background command ends with a notification too.
            asked = self._calls.pop(call, None)
            return entry._replace(tool=asked.tool, seconds=_since(asked, entry)) if asked else entry
        finished = child is not None and child.id in self._finished
        if entry.kind == "results" and entry.ok and child and child.background and not finished:
            return None
        self._beats.pop(entry.agent, None)
        # Its own last words, and not the tool's result, which the harness adds to.
        text = self._said.pop(child.id, None) if child and finished else None
        return entry._replace(
            kind="report",
            text=text,
            label=order.label if order else child and child.label,
            seconds=order and _since(order, entry),
        )


def _remember(calls: dict[str, Entry], entry: Entry) -> None:
    calls[entry.call or ""] = entry._replace(text=None) if entry.text else entry
    if len(calls) > MAX_CALLS:
        del calls[next(iter(calls))]


def _since(start: Entry, end: Entry) -> float:
    return round(max(end.at - start.at, 0), 3)
