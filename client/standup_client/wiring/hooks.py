"""standup's entries among the hooks of a settings file."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from standup_client.agents.adapter import Adapter
from standup_client.base.loose import Fields
from standup_client.wiring.jsonfile import JsonFile
from standup_client.wiring.launcher import MARK, PORTABLE_START


def add_hooks(file: JsonFile, adapter: Adapter, command: str) -> None:
    for name, value in adapter.required_settings.items():
        file.data.setdefault(name, value)
    hooks, entry = _hooks_of(file), adapter.entry(command)
    for event in dict.fromkeys([*hooks, *adapter.hooks]):
        entries = hooks.get(event, [])
        if event not in adapter.hooks:
            _remove_from(hooks, event)
        elif not isinstance(entries, list):
            raise file.problem(f'"hooks.{event}" must be a list')
        elif entry not in entries or len(list(_our_commands(entries))) > 1:
            hooks[event] = [*_without_ours(entries), entry]
    file.data["hooks"] = hooks


def remove_hooks(file: JsonFile, adapter: Adapter) -> None:
    if not wired_commands(file.data):
        return
    hooks = _hooks_of(file)
    for event in list(hooks):
        _remove_from(hooks, event)
    if not hooks:
        del file.data["hooks"]
        if file.data == adapter.required_settings:
            file.data.clear()


def wired_commands(settings: Mapping[str, Any]) -> dict[str, str]:
    """By event."""
    hooks = Fields(settings).child("hooks").raw
    return {event: command for event in hooks for command in _our_commands(hooks[event])}


def is_wired(path: Path) -> bool:
    """Also for a file that does not parse."""
    return _holds(path, MARK)


def is_shared(path: Path) -> bool:
    """Most agents have one file for both of a project's scopes. Its command tells which."""
    return _holds(path, json.dumps(PORTABLE_START)[1:-1])


def _holds(path: Path, text: str) -> bool:
    try:
        return text.encode() in path.read_bytes()
    except OSError:
        return False


def _hooks_of(file: JsonFile) -> dict[str, Any]:
    hooks = file.data.get("hooks", {})
    if not isinstance(hooks, dict):
        raise file.problem('"hooks" must be an object')
    return hooks


def _remove_from(hooks: dict[str, Any], event: str) -> None:
    if any(_our_commands(hooks[event])):
        hooks[event] = _without_ours(hooks[event])
        if not hooks[event]:
            del hooks[event]


def _our_commands(entries: object) -> Iterator[str]:
    """An entry is a command, or a group of them."""
    for entry in map(Fields, entries if isinstance(entries, list) else ()):
        if MARK in entry.text("command"):
            yield entry.text("command")
        yield from _our_commands(entry.raw.get("hooks"))


def _without_ours(entries: list[Any]) -> list[Any]:
    kept = []
    for entry in entries:
        if not any(_our_commands([entry])):
            kept.append(entry)
        elif isinstance(entry.get("hooks"), list) and (rest := _without_ours(entry["hooks"])):
            kept.append({**entry, "hooks": rest})
    return kept
