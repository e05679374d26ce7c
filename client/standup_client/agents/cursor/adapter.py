"""Cursor's hooks and settings."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from standup_client.agents.adapter import Adapter, McpSettings, Scope
from standup_client.agents.claude.adapter import Claude
from standup_client.agents.events import Advice, AgentEvent, Kind, Tool
from standup_client.base.loose import Fields

# These can block, so they are never wired. They come when Cursor runs Claude Code's hooks.
_BORROWED = {"beforeSubmitPrompt": Kind.PROMPT, "preToolUse": Kind.TOOL_START}


class Cursor(Adapter):
    name = "cursor"
    title = "Cursor"
    hooks: Mapping[str, Kind] = {
        "sessionStart": Kind.START,
        "afterAgentThought": Kind.WAKE,
        "postToolUse": Kind.TOOL_END,
        "postToolUseFailure": Kind.TOOL_END,
        "afterFileEdit": Kind.TOOL_END,
        "stop": Kind.STOP,
        "sessionEnd": Kind.END,
    }
    carries_notices = frozenset({Kind.START, Kind.TOOL_END})
    required_settings: Mapping[str, object] = {"version": 1}
    announces_tools = False

    def recognises(self, payload: Fields, env: Mapping[str, str]) -> bool:
        return "cursor_version" in payload

    def kind_of(self, hook: str) -> Kind | None:
        return self.hooks.get(hook) or _BORROWED.get(hook)

    def refine(
        self, event: AgentEvent, payload: Fields, env: Mapping[str, str]
    ) -> AgentEvent | None:
        is_work = event.kind in (Kind.WAKE, Kind.TOOL_START, Kind.TOOL_END)
        event = event._replace(
            session_id=payload.text("conversation_id") or event.session_id,
            cwd=event.cwd or next(iter(payload.texts("workspace_roots")), ""),
            text=payload.text("prompt"),
            turn=payload.text("generation_id"),
            implies_prompt=is_work,
            # A subagent has an id of its own and never a stop. Its one mark is no transcript.
            known_only=is_work and not event.transcript,
        )
        if event.kind is Kind.STOP and payload.text("status") == "error":
            return event._replace(kind=Kind.FAIL, text="an error")
        return event

    def tool(self, payload: Fields) -> Tool:
        hook, arguments = payload.text("hook_event_name"), payload.child("tool_input")
        name = "Write" if hook == "afterFileEdit" else payload.text("tool_name")
        path = payload.text("file_path") or arguments.text("file_path")
        return Tool(
            name,
            payload.text("tool_use_id"),
            reads=(path,) if path and name == "Read" else (),
            edits=(path,) if path and name in ("Write", "Delete") else (),
            command=arguments.text("command") if name == "Shell" else "",
            failed=hook == "postToolUseFailure",
        )

    def is_answered(self, event: AgentEvent) -> bool:
        return event.hook in ("sessionStart", "postToolUse")

    def reply(self, event: AgentEvent, advice: Advice | None) -> dict[str, object] | None:
        return {"additional_context": advice.text} if advice and not advice.deny else None

    def process(self, env: Mapping[str, str]) -> None:
        """The only process is the editor, which outlives its conversations."""

    def settings_file(self, scope: Scope, root: Path) -> Path:
        return (Path.home() if scope is Scope.GLOBAL else root) / ".cursor" / "hooks.json"

    def mcp_settings(self, scope: Scope, root: Path) -> McpSettings:
        return McpSettings(self.settings_file(scope, root).with_name("mcp.json"))

    def skills_folder(self, scope: Scope, root: Path) -> Path:
        """It reads Claude Code's, so one copy of the skill serves both."""
        return Claude().skills_folder(scope, root)

    def entry(self, command: str) -> dict[str, object]:
        return {"command": command}


ADAPTER = Cursor()
