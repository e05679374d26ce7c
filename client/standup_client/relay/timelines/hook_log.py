"""A plainer story, from hook events, for a session with no transcript that can be read."""

from __future__ import annotations

from collections.abc import Iterator

from standup_client.agents.events import AgentEvent, Kind
from standup_client.base.redact import safe_line
from standup_client.relay.core.progress import call_key
from standup_client.transcripts.entries import EDIT, MAIN, READ, RUN, Agent, Entry, as_id
from standup_client.transcripts.narrator import Narrator
from standup_client.transcripts.redactor import Redactor

MAX_AGENTS = 1000


class HookLog:
    def __init__(self) -> None:
        self._subagents: dict[str, Agent] = {}
        self._narrator = Narrator(self._subagents)
        # By the key that a call's start and end share. Not every agent gives a call an id.
        self._running: dict[str, str] = {}
        # Delegations whose subagents have not started yet.
        self._ordered: list[AgentEvent] = []

    def agents(self) -> list[Agent]:
        return [Agent(MAIN), *self._subagents.values()]

    def tell(self, event: AgentEvent, redactor: Redactor) -> list[Entry]:
        return self._narrator.tell(self._entries(event, redactor))

    def _entries(self, event: AgentEvent, redactor: Redactor) -> Iterator[Entry]:
        kind, agent, at = event.kind, as_id(event.agent_id), event.at
        moment = f"{at:.6f}"
        if kind is Kind.PROMPT and not agent:
            name = as_id(event.turn) or moment
            yield redactor.prompt(f"user:{name}", at, event.text)
        elif kind is Kind.TOOL_START and event.tool.delegates:
            self._ordered.append(event)
        elif kind in (Kind.TOOL_START, Kind.TOOL_END) and not event.tool.delegates:
            yield from self._call(event, redactor)
        elif kind is Kind.SUBAGENT_START and agent and len(self._subagents) < MAX_AGENTS:
            order = self._ordered.pop(0) if self._ordered else None
            parent = as_id(order.agent_id) if order else MAIN
            label = redactor.line(order.tool.delegates if order else event.description)
            agent_type = safe_line(event.agent_type, 80) or None
            self._subagents.setdefault(agent, Agent(agent, parent, agent, label, agent_type))
            yield Entry(f"order:{agent}", "order", at, parent, label=label, call=agent)
        elif kind is Kind.SUBAGENT_STOP and agent in self._subagents:
            parent = self._subagents[agent].parent
            yield Entry(f"finish:{agent}", "finish", at, agent, ok=True)
            yield Entry(f"report:{agent}", "report", at, parent, call=agent, ok=True)
        elif kind is Kind.START and event.compacted:
            yield Entry(f"compact:{moment}", "compact", at, agent)
        elif kind is Kind.STOP:
            self._running.clear()
            self._ordered.clear()
            if words := len(event.text.split()):
                yield Entry(f"say:{moment}", "say", at, agent, redactor.message(event.text), words)
            yield Entry(f"finish:{moment}", "finish", at, agent, ok=True)
        elif kind in (Kind.FAIL, Kind.LIMIT):
            why = safe_line(event.text, 80)
            yield Entry(f"finish:{moment}", "finish", at, agent, problem=why, ok=False)

    def _call(self, event: AgentEvent, redactor: Redactor) -> Iterator[Entry]:
        """Some agents tell only of a call's end, and then it took no known time."""
        tool, agent, key = event.tool, as_id(event.agent_id), call_key(event)
        at = event.at
        started = self._running.pop(key, None) if event.kind is Kind.TOOL_END else None
        call = started or as_id(tool.call_id) or f"{at:.6f}"
        action = EDIT if tool.edits else READ if tool.reads else RUN if tool.command else None
        paths = [redactor.path(event.cwd, path) for path in (tool.edits or tool.reads)[:50]]
        name = safe_line(tool.name, 80) or "a tool"
        # One patch may touch several files, and each counts in the beat.
        for number, path in enumerate([] if started else paths or [None]):
            entry = Entry(f"tool:{call}:{number}", "tool", at, agent, call=call, tool=name)
            yield entry._replace(action=action, path=path)
        if event.kind is Kind.TOOL_START:
            self._running[key] = call
        else:
            yield Entry(f"results:{call}", "results", at, agent, call=call, ok=not tool.failed)
