"""Codex CLI's hooks and settings."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.codex import trust
from standup_client.agents.events import AgentEvent, Kind, Tool
from standup_client.base.loose import Fields

RULE = 'prefix_rule(["standup", ["status", "list", "claim", "release", "done"]], decision="allow")'

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)
_READER = re.compile(r"(?:^|[\n;&|(])[ \t]*(?:cat|sed|head|tail|nl|bat) ([^\n;&|<>)]+)")
_WORD = re.compile(r"""'([^']+)'|"([^"]+)"|(\S+)""")
_MAX_COMMAND = 2000


class Codex(Adapter):
    name = "codex"
    title = "Codex CLI"
    hooks: Mapping[str, Kind] = {
        "SessionStart": Kind.START,
        "UserPromptSubmit": Kind.PROMPT,
        "PreToolUse": Kind.TOOL_START,
        "PostToolUse": Kind.TOOL_END,
        "PermissionRequest": Kind.ASK,
        "Stop": Kind.STOP,
        "Interrupt": Kind.STOP,
        "SubagentStart": Kind.SUBAGENT_START,
        "SubagentStop": Kind.SUBAGENT_STOP,
        "SessionEnd": Kind.END,
    }
    carries_notices = frozenset({Kind.START, Kind.PROMPT, Kind.TOOL_START, Kind.TOOL_END})
    uses_login_shell = True
    after_init = (
        f"Codex skips hooks until you trust them: {trust.REMEDY}.\n"
        "Its sandbox keeps the agent's own verbs from the board, unless a file in "
        f"~/.codex/rules/, such as standup.rules, has this line:\n  {RULE}"
    )

    def refine(
        self, event: AgentEvent, payload: Fields, env: Mapping[str, str]
    ) -> AgentEvent | None:
        text = {
            Kind.PROMPT: payload.text("prompt"),
            Kind.ASK: f"permission: {event.tool.name}",
            Kind.STOP: payload.text("last_assistant_message"),
        }
        return event._replace(
            text=text.get(event.kind, ""),
            turn=payload.text("turn_id"),
            agent_type="" if event.agent_type == "default" else event.agent_type,
            headless=_is_headless(event.transcript),
        )

    def tool(self, payload: Fields) -> Tool:
        tool = Tool(payload.text("tool_name"), payload.text("tool_use_id"))
        command = payload.child("tool_input").text("command")
        if tool.name == "apply_patch":
            return tool._replace(edits=tuple(_PATCHED.findall(command)))
        if tool.name == "Bash":
            return tool._replace(command=command, reads=_files_read(command, payload.text("cwd")))
        return tool

    def settings_file(self, scope: Scope, root: Path) -> Path:
        if scope is Scope.GLOBAL:
            return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "hooks.json")
        return root / ".codex" / "hooks.json"

    def distrust(self, path: Path, commands: Mapping[str, str]) -> str:
        config = self.settings_file(Scope.GLOBAL, path).with_name("config.toml")
        return trust.distrust(config, path, commands.get("SessionStart", ""))

    def is_default(self, scope: Scope) -> bool:
        return scope is Scope.GLOBAL and self.is_installed()


def _is_headless(transcript: str) -> bool:
    """`codex exec` announces a permission request, and then refuses it without asking anyone."""
    try:
        with open(transcript, "rb") as file:
            return b'"originator":"codex_exec"' in file.readline(4096)
    except (OSError, ValueError):
        return False


def _files_read(command: str, cwd: str) -> tuple[str, ...]:
    """Codex reads with the shell. Only words that name a file count, so no other is shared."""
    arguments = " ".join(_READER.findall(command[:_MAX_COMMAND]))
    words = dict.fromkeys(map("".join, _WORD.findall(arguments)))
    return tuple(word for word in words if os.path.isfile(os.path.join(cwd, word)))


ADAPTER = Codex()
