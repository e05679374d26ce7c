"""Gemini CLI's hooks and settings."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.events import Advice, AgentEvent, Kind, Limit, Tool, Watched
from standup_client.agents.gemini import chats
from standup_client.agents.gemini.records import ACTIONS, GeminiReader
from standup_client.base import system
from standup_client.base.loose import Fields
from standup_client.transcripts.entries import EDIT, READ, RUN

_QUESTIONS = {"ask_user": "a question", "exit_plan_mode": "plan approval"}
_PERMISSIONS = {"exec": "permission: shell", "edit": "permission: edit"}
_CANCELLED = re.compile(r"(?:<untrusted_context>\s*)?Command was cancelled by user")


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
    reader = GeminiReader

    def refine(
        self, event: AgentEvent, payload: Fields, env: Mapping[str, str]
    ) -> AgentEvent | None:
        if event.kind is Kind.START and event.resumed:
            return event._replace(transcript=chats.resumed_file(event.transcript))
        if event.kind is Kind.STOP:
            # An error of the API ends the turn with the same hook as a reply does.
            ending = chats.ending(event.transcript)
            if ending and ending.kind in (Kind.FAIL, Kind.LIMIT):
                return event._replace(kind=ending.kind, text=ending.problem)
        if event.kind is Kind.PROMPT:
            prompt = chats.without_context(payload.text("prompt"))
            return event._replace(text=prompt, turn=payload.text("timestamp"))
        if event.kind is Kind.ASK:
            dialog = payload.child("details").text("type")
            reason = _QUESTIONS.get(dialog) or _PERMISSIONS.get(dialog, "permission")
            is_dialog = payload.text("notification_type") == "ToolPermission"
            return event._replace(text=reason) if is_dialog else None
        result = payload.child("tool_response").text("llmContent")
        if event.tool.command and _CANCELLED.match(result):
            return event._replace(kind=Kind.STOP)
        return event._replace(text=payload.text("prompt_response"))

    def tool(self, payload: Fields) -> Tool:
        name, arguments = payload.text("tool_name"), payload.child("tool_input")
        path, action = arguments.text("file_path"), ACTIONS.get(name)
        return Tool(
            name,
            reads=(path,) if path and action == READ else (),
            edits=(path,) if path and action == EDIT else (),
            command=arguments.text("command") if action == RUN else "",
            failed=bool(payload.child("tool_response").raw.get("error")),
        )

    def settings_file(self, scope: Scope, root: Path) -> Path:
        if scope is Scope.GLOBAL:
            return Path(self.folder(os.environ), "settings.json")
        return root / ".gemini" / "settings.json"

    def folder(self, env: Mapping[str, str]) -> str:
        return os.path.join(env.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini")

    def poll(self, watched: Watched) -> list[AgentEvent]:
        """Finds Esc and a refusal, which fire no hook."""
        ending = chats.ending(watched.transcript)
        process = ending and system.recall(watched.pid)
        # A resumed conversation still ends as its last run did.
        if not (ending and process) or ending.at < system.start_time(process):
            return []
        return [AgentEvent(ending.kind, watched.session_id, ending.at, text=ending.problem)]

    def limit(self, transcript: str) -> Limit | None:
        ending = chats.ending(transcript)
        return Limit(resets_at=ending.resets_at) if ending else None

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
