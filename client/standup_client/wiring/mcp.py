"""Wiring the board's MCP tools into agents' settings. They run `standup mcp`, so hold no token."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import standup_client
from standup_client.agents.adapter import Adapter, Scope
from standup_client.base.loose import Fields
from standup_client.git.run import try_git
from standup_client.wiring.jsonfile import JsonFile
from standup_client.wiring.launcher import Copy

NAME = "standup"

_START = "import sys; sys.path.append(sys.argv.pop(1)); import standup_client.__main__"
_PORTABLE = ["sh", "-c", 'PATH="$PATH:$HOME/.local/bin" exec standup "$0"', "mcp"]
# $0 is the script that finds a Python, and the rest is this copy's own command.
_WITH_FALLBACKS = (
    '[ -e "$0" ] || PATH="$PATH:$HOME/.local/bin" exec standup mcp; '
    '[ -x "$1" ] && exec "$@"; '
    'shift; exec /bin/sh "$0" "$@"'
)


def own_command(*arguments: str) -> list[str]:
    """Runs this copy of the client, wherever it is and whatever is on PATH."""
    home = str(Path(standup_client.__file__).resolve().parents[1])
    return [sys.executable, "-IS", "-c", _START, home, *arguments]


def add_mcp(scope: Scope, root: Path, agents: Collection[Adapter]) -> list[JsonFile]:
    """The files with their changes made and not yet saved."""
    files = []
    for file, keys in _places(scope, root, agents):
        servers = file.data
        for key in keys:
            servers = servers.setdefault(key, {})
            if not isinstance(servers, dict):
                raise file.problem(f'"{key}" must be an object')
        if NAME not in servers or _is_ours(servers[NAME]):
            tracked = try_git(str(file.path.parent), "ls-files", "--", file.path.name)
            command, *args = _PORTABLE if scope is Scope.SHARED or tracked else _local_command()
            servers[NAME] = {"type": "stdio", "command": command, "args": args}
            files.append(file)
    return files


def remove_mcp(scope: Scope, root: Path, agents: Collection[Adapter]) -> list[JsonFile]:
    places = list(_places(scope, root, agents))
    for file, keys in places:
        _remove(file.data, keys)
    return [file for file, _ in places]


def _local_command() -> list[str]:
    """Starts the tools as a hook starts: also after this copy has moved, or its Python has gone."""
    return ["/bin/sh", "-c", _WITH_FALLBACKS, Copy.running().python_finder, *own_command("mcp")]


def _places(
    scope: Scope, root: Path, agents: Collection[Adapter]
) -> Iterator[tuple[JsonFile, list[str]]]:
    """Each file, and the keys that lead to its servers."""
    for adapter in agents:
        if settings := adapter.mcp_settings(scope, root):
            yield JsonFile(settings.path, is_private=settings.is_private), list(settings.keys)


def _remove(data: dict[str, Any], keys: list[str]) -> bool:
    """Takes along whatever that leaves empty."""
    if not keys:
        return _is_ours(data.get(NAME)) and bool(data.pop(NAME))
    inner = data.get(keys[0])
    removed = isinstance(inner, dict) and _remove(inner, keys[1:])
    if removed and not inner:
        del data[keys[0]]
    return removed


def _is_ours(server: object) -> bool:
    """One of the same name that the user set up, say for /mcp over HTTP, is left alone."""
    return not {_START, _PORTABLE[2]}.isdisjoint(Fields(server).texts("args"))
