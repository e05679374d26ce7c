"""Every agent's adapter."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module

from standup_client.agents import AGENTS
from standup_client.agents.adapter import Adapter
from standup_client.base.loose import Fields

ADAPTERS: dict[str, Adapter] = {
    name: import_module(f"standup_client.agents.{name}.adapter").ADAPTER for name in AGENTS
}
DEFAULT = next(iter(ADAPTERS.values()))


def adapter_for(wired_as: str, payload: Fields, env: Mapping[str, str]) -> Adapter | None:
    """Finds whose hook this is. One agent may run another's, so its marks outrank the wiring."""
    for adapter in ADAPTERS.values():
        if adapter.recognises(payload, env):
            return adapter
    return ADAPTERS.get(wired_as) if wired_as else DEFAULT
