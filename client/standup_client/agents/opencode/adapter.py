"""OpenCode has no hooks of its own. Our plugin, `plugin.js`, runs the ones that are named here."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.events import Advice, AgentEvent, Kind, Tool
from standup_client.agents.opencode.database import address_of
from standup_client.agents.opencode.meanings import failure, tool_of
from standup_client.agents.opencode.records import OpenCodeReader
from standup_client.base.loose import Fields


class OpenCode(Adapter):
    name = "opencode"
    title = "OpenCode"
    hooks: Mapping[str, Kind] = {
        "SessionStart": Kind.START,
        "Prompt": Kind.PROMPT,
        "Wake": Kind.WAKE,
        "ToolStart": Kind.TOOL_START,
        # Only this end's answer reaches the model.
        "ToolResult": Kind.TOOL_END,
        "ToolEnd": Kind.TOOL_END,
        "Ask": Kind.ASK,
        "Answer": Kind.ANSWER,
        "Stop": Kind.STOP,
        "Failure": Kind.FAIL,
        "SubagentStart": Kind.SUBAGENT_START,
        "SubagentStop": Kind.SUBAGENT_STOP,
        "SessionEnd": Kind.END,
    }
    carries_notices = frozenset({Kind.START, Kind.PROMPT, Kind.TOOL_END})
    has_own_file = True
    reader = OpenCodeReader
    after_init = (
        "Before it loads any plugin, OpenCode fetches a package of its own from npm, once. "
        "With no network it waits over a minute, unless npm_config_offline=true is set."
    )

    def refine(
        self, event: AgentEvent, payload: Fields, env: Mapping[str, str]
    ) -> AgentEvent | None:
        database = os.path.join(self.folder(env), env.get("OPENCODE_DB") or "opencode.db")
        event = event._replace(
            transcript=address_of(database, event.session_id),
            text=payload.text("prompt"),
            # One process may leave a session and come back to it.
            resumed=event.kind is Kind.START,
        )
        if event.kind is Kind.ASK:
            permission = payload.text("permission")
            reason = f"permission: {permission}" if permission else "a question"
            # No tool has this name, so only the answer ends the wait, and not another call's end.
            return event._replace(text=reason, tool=Tool(reason))
        if event.kind is Kind.FAIL:
            kind, reason = failure(payload.child("error"))
            return event._replace(kind=kind, text=reason)
        return event

    def tool(self, payload: Fields) -> Tool:
        name, call_id = payload.text("tool_name"), payload.text("tool_use_id")
        tool = tool_of(name, call_id, payload.child("tool_input"))
        return tool._replace(failed=payload.flag("failed"))

    def is_answered(self, event: AgentEvent) -> bool:
        return super().is_answered(event) and event.hook != "ToolEnd"

    def reply(self, event: AgentEvent, advice: Advice | None) -> dict[str, object] | None:
        if advice is None:
            return None
        return {"deny" if advice.deny else "context": advice.text}

    def folder(self, env: Mapping[str, str]) -> str:
        data = env.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        return os.path.join(data, "opencode")

    def settings_file(self, scope: Scope, root: Path) -> Path:
        folder = _own_settings() if scope is Scope.GLOBAL else root / ".opencode"
        return folder / "plugins" / "standup.js"

    def own_file(self, command: str) -> str:
        plugin = Path(__file__).with_name("plugin.js").read_text("utf-8")
        return plugin.replace('"{command}"', json.dumps(command))

    def is_default(self, scope: Scope) -> bool:
        return scope is Scope.GLOBAL and self.is_installed()

    def is_installed(self) -> bool:
        return _own_settings().is_dir() or shutil.which(self.name) is not None


def _own_settings() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")


ADAPTER = OpenCode()
