"""One adapter for each agent. Each turns its vendor's hooks into the vocabulary of `events`."""

from __future__ import annotations

from standup_client.agents.adapter import Adapter
from standup_client.agents.claude import Claude
from standup_client.agents.codex import Codex
from standup_client.agents.cursor import Cursor
from standup_client.agents.gemini import Gemini
from standup_client.shapes import Fields

ADAPTERS: dict[str, Adapter] = {
    adapter.name: adapter for adapter in (Claude(), Cursor(), Codex(), Gemini())
}


def adapter_for(wired_as: str, payload: Fields) -> Adapter | None:
    """One agent may run another's hooks, so a payload's own marks outrank the wiring."""
    marked = (adapter for adapter in ADAPTERS.values() if adapter.recognises(payload))
    return next(marked, ADAPTERS.get(wired_as))
