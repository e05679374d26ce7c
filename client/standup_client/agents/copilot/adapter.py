"""Copilot CLI's hooks and settings."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.copilot import log, polling
from standup_client.agents.copilot.records import CopilotReader
from standup_client.agents.copilot.tools import tool_of
from standup_client.agents.events import Advice, AgentEvent, Kind, Tool, Watched
from standup_client.base.loose import Fields


class Copilot(Adapter):
    name = "copilot"
    title = "Copilot CLI"
    # Under these names it sends the very payloads that it gives a repo's Claude Code hooks, so the
    # relay knows an event that comes both ways for one. Its hooks for permission are not wired,
    # because they also fire where nobody is asked.
    hooks: Mapping[str, Kind] = {
        "SessionStart": Kind.START,
        "UserPromptSubmit": Kind.PROMPT,
        "PreToolUse": Kind.TOOL_START,
        "PostToolUse": Kind.TOOL_END,
        "PostToolUseFailure": Kind.TOOL_END,
        "Notification": Kind.ASK,
        "Stop": Kind.STOP,
        "ErrorOccurred": Kind.LIMIT,
        "SubagentStart": Kind.SUBAGENT_START,
        "SubagentStop": Kind.SUBAGENT_STOP,
        "SessionEnd": Kind.END,
    }
    carries_notices = frozenset({Kind.START, Kind.PROMPT, Kind.TOOL_END})
    required_settings: Mapping[str, object] = {"version": 1}
    reader = CopilotReader

    def recognises(self, payload: Fields, env: Mapping[str, str]) -> bool:
        """Only its hooks get this variable, so an agent that it starts is not taken for it."""
        return "COPILOT_PROJECT_DIR" in env and "timestamp" in payload

    def parse(self, payload: Fields, env: Mapping[str, str]) -> AgentEvent | None:
        # The payload of a subagent's start is the only one that does not name its hook.
        if "agentName" in payload and "hook_event_name" not in payload:
            payload = Fields({**payload.raw, "hook_event_name": "SubagentStart"})
        return super().parse(payload, env)

    def refine(
        self, event: AgentEvent, payload: Fields, env: Mapping[str, str]
    ) -> AgentEvent | None:
        session_id = _session_id(payload)
        event = event._replace(
            session_id=session_id,
            transcript=log.path_of(self.folder(env), session_id),
            known_only=bool(event.agent_id) or event.kind is Kind.ASK,
        )
        if event.kind is Kind.ASK:
            is_question = payload.text("notification_type") == "elicitation_dialog"
            return event._replace(text="a question") if is_question else None
        if event.agent_id and event.kind in (Kind.PROMPT, Kind.STOP, Kind.LIMIT):
            return None
        if event.kind is Kind.LIMIT:
            # It fires for each retry too, so other errors are left to the log. This one cannot be:
            # under `-p`, the session ends before the log is read.
            is_used_up = "quota_exceeded" in payload.child("error").text("message")
            return event._replace(text="usage limit") if is_used_up else None
        if event.kind is Kind.PROMPT:
            prompt = self.typed_prompt(payload.text("prompt"))
            if prompt is None:
                return event._replace(kind=Kind.WAKE)
            return event._replace(text=prompt, turn=payload.text("timestamp"))
        return event

    def typed_prompt(self, prompt: str) -> str | None:
        return None if prompt.lstrip().startswith("<system_notification>") else prompt

    def tool(self, payload: Fields) -> Tool:
        tool = tool_of(payload.text("tool_name"), payload.raw.get("tool_input"))
        # Calls have no ids, and several of one tool may run at once.
        call_id = f"{hash((payload.text('agent_id'), tool)):x}"
        failed = payload.text("hook_event_name") == "PostToolUseFailure"
        return tool._replace(call_id=call_id, failed=failed)

    def reply(self, event: AgentEvent, advice: Advice | None) -> dict[str, object] | None:
        if advice is None:
            return None
        if advice.deny:
            return {"permissionDecision": "deny", "permissionDecisionReason": advice.text}
        return {"additionalContext": advice.text}

    def folder(self, env: Mapping[str, str]) -> str:
        return env.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")

    def poll(self, watched: Watched) -> list[AgentEvent]:
        return polling.poll(watched.transcript)

    def left_in_order(self, watched: Watched) -> bool:
        return polling.has_shut_down(watched.transcript)

    def settings_file(self, scope: Scope, root: Path) -> Path:
        folder = Path(self.folder(os.environ)) if scope is Scope.GLOBAL else root / ".github"
        return folder / "hooks" / "standup.json"

    def entry(self, command: str) -> dict[str, object]:
        # On Windows the command would fail, and a hook that fails denies the tool.
        return {"type": "command", "command": command, "powershell": "exit 0", "timeoutSec": 3}

    def switched_off(self, path: Path, settings: Fields) -> str:
        folder = path.parents[1]
        others = ("settings.json", "copilot/settings.json", "copilot/settings.local.json")
        for file in (path, *(folder / name for name in others)):
            if Fields.read(str(file)).flag("disableAllHooks"):
                return f'{file} turns hooks off; remove "disableAllHooks"'
        return ""

    def is_default(self, scope: Scope) -> bool:
        return scope is Scope.GLOBAL and self.is_installed()

    def is_installed(self) -> bool:
        return os.path.isdir(self.folder(os.environ)) or shutil.which(self.name) is not None


def _session_id(payload: Fields) -> str:
    """A subagent's hooks name the subagent as their session, and its parent beside it."""
    if "agent_id" not in payload:
        return payload.text("session_id") or payload.text("sessionId")
    shared_log = payload.text("transcript_path") or payload.text("transcriptPath")
    return log.session_of(shared_log) or payload.text("parent_agent_id")


ADAPTER = Copilot()
