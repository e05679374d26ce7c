"""Whether Codex trusts the command that is wired now, and not only an earlier one."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.codex import Codex
from standup_client.wiring.hooks import wired_commands
from standup_client.wiring.jsonfile import JsonFile


def lapsed_trust(adapter: Adapter, file: JsonFile) -> str:
    """Says so, with the remedy, if the hooks in this file have changed since they were trusted."""
    config = adapter.settings_file(Scope.GLOBAL, Path()).with_name("config.toml")
    command = wired_commands(file.data).get("SessionStart")
    if not isinstance(adapter, Codex) or not command or not config.is_file():
        return ""
    if _fingerprint(command) in config.read_text("utf-8", "replace"):
        return ""
    return (
        f"the hooks in {file.path} have changed since Codex trusted them; "
        'start "codex", and answer "Hooks need review"'
    )


def _fingerprint(command: str) -> str:
    """The hash that Codex records for a trusted hook: of its entry, with defaults filled in."""
    handler = {"async": False, "command": command, "timeout": 3, "type": "command"}
    identity = {"event_name": "session_start", "hooks": [handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
