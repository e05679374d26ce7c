"""From a tool call in an agent's own records to a timeline's entries."""

from __future__ import annotations

from collections.abc import Container, Iterator

from standup_client.agents.events import Tool
from standup_client.base.redact import safe_line
from standup_client.transcripts.entries import EDIT, READ, RUN, SEARCH, Entry, as_id
from standup_client.transcripts.redactor import Redactor

MAX_PATHS = 50


def call_entries(
    redactor: Redactor, tool: Tool, at: float, agent: str, order: str, searches: Container[str]
) -> Iterator[Entry]:
    """Gives an entry for each file of a call, or the `order` of one that starts a subagent.

    `searches` names the agent's tools that search. No command line goes into an entry.
    """
    call = as_id(tool.call_id)
    if tool.delegates:
        text, label = redactor.message(order), redactor.line(tool.delegates)
        yield Entry(f"order:{call}", "order", at, agent, text, label=label, call=call)
        return
    actions = {EDIT: tool.edits, READ: tool.reads, RUN: tool.command, SEARCH: tool.name in searches}
    action = next((action for action, applies in actions.items() if applies), None)
    name = safe_line(tool.name, 80) or "a tool"
    paths = [redactor.path("", path) for path in (tool.edits or tool.reads)[:MAX_PATHS]]
    for number, path in enumerate(paths or [None]):
        entry = Entry(f"tool:{call}:{number}", "tool", at, agent, call=call, tool=name)
        yield entry._replace(action=action, path=path)
