"""Cursor's hooks and settings."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from standup_client.agents.adapter import Adapter, McpSettings, Scope
from standup_client.agents.claude.adapter import Claude
from standup_client.agents.events import Advice, AgentEvent, Kind, Tool
from standup_client.base.loose import Fields

# These can block, so they are never wired. They come when Cursor runs Claude Code's hooks.
_BORROWED = {"beforeSubmitPrompt": Kind.PROMPT, "preToolUse": Kind.TOOL_START}
# There, no answer may be taken for a refusal, and `"permission": "allow"` for an approval.
_NO_OPINION: dict[str, dict[str, object]] = {
    "beforeSubmitPrompt": {"continue": True},
    "preToolUse": {},
}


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
        roots = payload.texts("workspace_roots")
        root = _root_of(event, roots)
        event = event._replace(
            session_id=payload.text("conversation_id") or event.session_id,
            cwd=root or event.cwd or _first_repo(roots),
            moves=bool(root and event.tool.edits),
            text=payload.text("prompt"),
            turn=payload.text("generation_id"),
            implies_prompt=is_work,
            # A subagent has an id of its own, no stop and no transcript. A chat may have none too.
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
        if event.hook in _NO_OPINION:
            return _NO_OPINION[event.hook]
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


def _root_of(event: AgentEvent, roots: list[str]) -> str:
    """Of a workspace with several folders, the one that holds the tool's file."""
    paths = event.tool.edits or event.tool.reads
    if len(roots) < 2 or not paths:
        return ""
    holding = [root for root in roots if paths[0].startswith(os.path.join(root, ""))]
    return max(holding, key=len, default="")


def _first_repo(roots: list[str]) -> str:
    """A workspace may begin with a plain folder, such as one of notes."""
    if len(roots) > 1:
        repos = [root for root in roots if os.path.exists(os.path.join(root, ".git"))]
        roots = repos or roots
    return next(iter(roots), "")


ADAPTER = Cursor()
