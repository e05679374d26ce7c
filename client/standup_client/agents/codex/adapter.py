"""Codex CLI's hooks and settings."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.codex import polling, rollout, running, settings, tools, trust
from standup_client.agents.codex.records import CodexReader
from standup_client.agents.events import AgentEvent, Kind, Limit, Tool, Watched
from standup_client.agents.patches import patched_files
from standup_client.base.loose import Fields

RULE = 'prefix_rule(["standup", ["status", "list", "claim", "release", "done"]], decision="allow")'

SERVER_NOTE = (
    "Codex's background server gives every session the environment of the terminal that started "
    "it, so standup reads a session's STANDUP_ settings from its own terminal. Where it cannot "
    "tell which that is, it uses the env file's board and the strictest STANDUP_SHARE in sight; "
    '"codex --no-daemon" leaves no doubt'
)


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
    reader = CodexReader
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
        may_be_headless = event.kind in (Kind.START, Kind.ASK, Kind.END)
        event = event._replace(
            text=text.get(event.kind, ""),
            turn=payload.text("turn_id"),
            agent_type="" if event.agent_type == "default" else event.agent_type,
            headless=may_be_headless and _is_headless(event.transcript, env),
            # A subagent's hooks name its own file, which is not the session's.
            transcript="" if event.agent_id else event.transcript,
        )
        if event.kind is Kind.PROMPT and event.agent_id:
            return event._replace(kind=Kind.SUBAGENT_START, description=event.text)
        if event.kind is Kind.END and event.headless and polling.is_limited(event.transcript):
            # It exits before polling can see the limit. Polling then sees the exit.
            return event._replace(kind=Kind.LIMIT, text=rollout.USAGE_LIMIT)
        return event

    def tool(self, payload: Fields) -> Tool:
        tool = Tool(payload.text("tool_name"), payload.text("tool_use_id"))
        command = payload.child("tool_input").text("command")
        if tool.name == "apply_patch":
            return tool._replace(edits=patched_files(command))
        if tool.name == "Bash":
            reads = tools.files_read(command, payload.text("cwd"))
            return tool._replace(command=command, reads=reads)
        return tool

    def own_settings(self, event: AgentEvent, env: Mapping[str, str]) -> Mapping[str, str]:
        return settings.for_hook(event, env)

    def folder(self, env: Mapping[str, str]) -> str:
        return running.home(env)

    def poll(self, watched: Watched) -> list[AgentEvent]:
        return polling.poll(watched)

    def left_in_order(self, watched: Watched) -> bool:
        """Work that a limit has parked must not be parked again, as a crash."""
        return polling.is_limited(watched.transcript)

    def limit(self, transcript: str) -> Limit | None:
        return Limit(resets_at=polling.last_turn(transcript).resets_at)

    def remarks(self) -> list[str]:
        return [SERVER_NOTE] if running.has_used_server(os.environ) else []

    def settings_file(self, scope: Scope, root: Path) -> Path:
        if scope is Scope.GLOBAL:
            return Path(self.folder(os.environ), "hooks.json")
        return root / ".codex" / "hooks.json"

    def distrust(self, path: Path, commands: Mapping[str, str]) -> str:
        config = self.settings_file(Scope.GLOBAL, path).with_name("config.toml")
        return trust.distrust(config, path, commands.get("SessionStart", ""))

    def is_default(self, scope: Scope) -> bool:
        return scope is Scope.GLOBAL and self.is_installed()


def _is_headless(transcript: str, env: Mapping[str, str]) -> bool:
    """`codex exec` announces a permission request, and then refuses it without asking anyone."""
    if runner := running.behind_hook(env):
        return runner.is_headless
    # This only says how the session began, and it may since have been resumed in another way.
    return rollout.header(transcript).originator == "codex_exec"


ADAPTER = Codex()
