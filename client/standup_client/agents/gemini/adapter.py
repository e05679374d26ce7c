"""Gemini CLI's hooks and settings."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.events import Advice, AgentEvent, Kind, Tool
from standup_client.base.loose import Fields

_QUESTIONS = {"ask_user": "a question", "exit_plan_mode": "plan approval"}
_PERMISSIONS = {"exec": "permission: shell", "edit": "permission: edit"}
_CANCELLED = re.compile(r"(?:<untrusted_context>\s*)?Command was cancelled by user")
# Headless, what a hook said at the start comes back as the beginning of the prompt.
_HOOK_CONTEXT = re.compile(r"\A<hook_context>.*?</hook_context>\s*", re.DOTALL)


class Gemini(Adapter):
    name = "gemini"
    title = "Gemini CLI"
    hooks: Mapping[str, Kind] = {
        "SessionStart": Kind.START,
        "BeforeAgent": Kind.PROMPT,
        "BeforeTool": Kind.TOOL_START,
        "AfterTool": Kind.TOOL_END,
        "Notification": Kind.ASK,
        "AfterAgent": Kind.STOP,
        "SessionEnd": Kind.END,
    }
    carries_notices = frozenset({Kind.START, Kind.PROMPT, Kind.TOOL_END})
    one_session_per_process = True
    allows_comments = True

    def refine(
        self, event: AgentEvent, payload: Fields, env: Mapping[str, str]
    ) -> AgentEvent | None:
        if event.kind is Kind.PROMPT:
            prompt = _HOOK_CONTEXT.sub("", payload.text("prompt"))
            return event._replace(text=prompt, turn=payload.text("timestamp"))
        if event.kind is Kind.ASK:
            dialog = payload.child("details").text("type")
            reason = _QUESTIONS.get(dialog) or _PERMISSIONS.get(dialog, "permission")
            is_dialog = payload.text("notification_type") == "ToolPermission"
            return event._replace(text=reason) if is_dialog else None
        result = payload.child("tool_response").text("llmContent")
        if event.tool.command and _CANCELLED.match(result):
            return event._replace(kind=Kind.STOP)  # The only trace that Esc leaves.
        return event._replace(text=payload.text("prompt_response"))

    def tool(self, payload: Fields) -> Tool:
        name, arguments = payload.text("tool_name"), payload.child("tool_input")
        path = arguments.text("file_path")
        return Tool(
            name,
            reads=(path,) if path and name == "read_file" else (),
            edits=(path,) if path and name in ("write_file", "replace") else (),
            command=arguments.text("command") if name == "run_shell_command" else "",
            failed=bool(payload.child("tool_response").raw.get("error")),
        )

    def settings_file(self, scope: Scope, root: Path) -> Path:
        home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
        return (home if scope is Scope.GLOBAL else root) / ".gemini" / "settings.json"

    def switched_off(self, path: Path, settings: Fields) -> str:
        switches = settings.child("hooksConfig")
        off = switches.raw.get("enabled") is False or "standup" in switches.texts("disabled")
        return f'{path} turns these hooks off; change its "hooksConfig"' if off else ""

    def is_default(self, scope: Scope) -> bool:
        return scope is Scope.GLOBAL and self.is_installed()

    def entry(self, command: str) -> dict[str, object]:
        """Its timeouts are in milliseconds, and it shows a running hook by its name."""
        hook = {"name": "standup", "type": "command", "command": command, "timeout": 3000}
        return {"hooks": [hook]}

    def reply(self, event: AgentEvent, advice: Advice | None) -> dict[str, object] | None:
        if advice and advice.deny:
            return {"decision": "deny", "reason": advice.text}
        return super().reply(event, advice)


ADAPTER = Gemini()
