"""Claude Code."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from standup_client import processes
from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.claude_files import config_folder
from standup_client.agents.events import Event, Kind, Tool
from standup_client.shapes import Fields

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_QUESTIONS = {"AskUserQuestion": "a question", "ExitPlanMode": "plan approval"}
_DIALOGS = {"permission_prompt": "permission", "elicitation_dialog": "a question"}
_FAILURES = {"authentication_failed": "sign-in", "billing_error": "billing"}
_HARNESS = re.compile(
    r"\s*<(?:task-notification|system-reminder|local-command-\w+|bash-std\w+|teammate-message"
    r"|cross-session-message)\b"
)
_EDITOR_CONTEXT = re.compile(r"\A(?:\s*<(ide_\w+)>.*?</\1>)+", re.DOTALL)


class Claude(Adapter):
    name = "claude"
    title = "Claude Code"
    hooks: Mapping[str, Kind] = {
        "SessionStart": Kind.START,
        "UserPromptSubmit": Kind.PROMPT,
        "PreToolUse": Kind.TOOL_START,
        "PostToolUse": Kind.TOOL_END,
        "PostToolUseFailure": Kind.TOOL_END,
        "PermissionRequest": Kind.ASK,
        "Notification": Kind.ASK,
        "Stop": Kind.STOP,
        "StopFailure": Kind.FAIL,
        "SubagentStart": Kind.SUBAGENT_START,
        "SubagentStop": Kind.SUBAGENT_STOP,
        "SessionEnd": Kind.END,
    }
    carries_notices = frozenset(
        {Kind.START, Kind.PROMPT, Kind.WAKE, Kind.TOOL_START, Kind.TOOL_END}
    )
    one_session_per_process = True
    spans_worktrees = True

    def refine(self, event: Event, payload: Fields, env: Mapping[str, str]) -> Event | None:
        event = event._replace(
            title=payload.text("session_title"),
            turn=payload.text("prompt_id"),
            headless=env.get("CLAUDE_CODE_SESSION_ATTENDED") == "0",
        )
        if event.kind is Kind.PROMPT:
            prompt = typed_prompt(payload.text("prompt"))
            return event._replace(kind=Kind.WAKE) if prompt is None else event._replace(text=prompt)
        if event.kind is Kind.ASK:
            reason = _waiting_for(payload)
            return event._replace(text=reason) if reason else None
        if event.kind is Kind.FAIL:
            return failure(event, payload.text("error"))
        if event.kind is Kind.STOP:
            reply = payload.text("last_assistant_message")
            return event._replace(text=reply, background=_background(payload))
        return event

    def tool(self, payload: Fields) -> Tool:
        name, arguments = payload.text("tool_name"), payload.child("tool_input")
        path = arguments.text("file_path") or arguments.text("notebook_path")
        delegates = name in ("Agent", "Task")
        return Tool(
            name,
            payload.text("tool_use_id"),
            reads=(path,) if path and name == "Read" else (),
            edits=(path,) if path and name in _EDITORS else (),
            command=arguments.text("command") if name == "Bash" else "",
            delegates=(arguments.text("description") or "subagent") if delegates else "",
            failed=payload.text("hook_event_name") == "PostToolUseFailure",
        )

    def process(self, env: Mapping[str, str]) -> processes.Process | None:
        if (pid := env.get("CLAUDE_PID", "")).isdecimal():
            return processes.recall(int(pid))
        # Older releases name no process, and other programs run these hooks too.
        parent = super().process(env)
        return parent if parent and parent.name == self.name else None

    def settings_file(self, scope: Scope, root: Path) -> Path:
        if scope is Scope.GLOBAL:
            return Path(config_folder(os.environ), "settings.json")
        return (
            root / ".claude" / ("settings.json" if scope is Scope.SHARED else "settings.local.json")
        )

    def skills_folder(self, scope: Scope, root: Path) -> Path:
        return self.settings_file(scope, root).with_name("skills")

    def switched_off(self, path: Path, settings: Fields) -> str:
        off = settings.flag("disableAllHooks")
        return f'{path} turns all hooks off; remove "disableAllHooks"' if off else ""


def typed_prompt(prompt: str) -> str | None:
    """What a person typed, or None where the harness is speaking."""
    return None if _HARNESS.match(prompt) else _EDITOR_CONTEXT.sub("", prompt)


def failure(event: Event, error: str) -> Event:
    if event.agent_id:
        return event._replace(kind=Kind.SUBAGENT_STOP)  # It gets no stop of its own.
    if error == "rate_limit":
        return event._replace(kind=Kind.LIMIT, text="usage limit")
    detail = f": {_FAILURES[error]}" if error in _FAILURES else ""
    return event._replace(kind=Kind.FAIL, text=f"API error{detail}")


def _waiting_for(payload: Fields) -> str:
    if name := payload.text("tool_name"):
        return _QUESTIONS.get(name, f"permission: {name}")
    return _DIALOGS.get(payload.text("notification_type"), "")


def _background(payload: Fields) -> dict[str, str] | None:
    """Subagents only: a session that leaves a dev server running is not waiting for it."""
    if "background_tasks" not in payload:
        return None
    return {
        task.text("id"): task.text("description")
        for task in payload.children("background_tasks")
        if task.text("type") == "subagent" and task.text("status") == "running"
    }
