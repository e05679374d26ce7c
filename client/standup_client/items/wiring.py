"""Wiring the board's MCP tools into agents' settings."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from standup_client.agents.adapter import Scope
from standup_client.wiring.jsonfile import JsonFile


def add_mcp(scope: Scope, root: Path, agents: Collection[str]) -> list[JsonFile]:
    """The files with their changes made and not yet saved."""
    return []


def remove_mcp(scope: Scope, root: Path, agents: Collection[str]) -> list[JsonFile]:
    return []
