"""Claude Code's hooks and settings."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from standup_client.agents.adapter import Account, Adapter, McpSettings, Scope
from standup_client.agents.claude import files, polling, setup
from standup_client.agents.claude.messages import chosen_title, failure, typed_prompt
from standup_client.agents.claude.records import ClaudeReader
from standup_client.agents.events import AgentEvent, Found, Kind, Limit, Tool, Watched
from standup_client.base import processes
from standup_client.base.loose import Fields

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_QUESTIONS = {"AskUserQuestion": "a question", "ExitPlanMode": "plan approval"}
_DIALOGS = {"permission_prompt": "permission", "elicitation_dialog": "a question"}
# The types of background task that are labels on a row.
_LABEL_PREFIXES = {"subagent": "", "workflow": "Workflow: "}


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
    can_be_followed = True
    reader = ClaudeReader

    def refine(
        self, event: AgentEvent, payload: Fields, env: Mapping[str, str]
    ) -> AgentEvent | None:
        event = event._replace(
            title=chosen_title(payload.text("session_title")),
            turn=payload.text("prompt_id"),
            headless=env.get("CLAUDE_CODE_SESSION_ATTENDED") == "0",
        )
        if event.kind is Kind.START and event.headless:
            # `claude agents` keeps a process warm, whose session begins only with a prompt.
            is_spare = files.is_spare(self.folder(env), env.get("CLAUDE_PID", ""))
            return event._replace(known_only=is_spare)
        if event.kind is Kind.PROMPT:
            prompt = typed_prompt(payload.text("prompt"))
            return event._replace(kind=Kind.WAKE) if prompt is None else event._replace(text=prompt)
        if event.kind is Kind.ASK:
            reason = _waiting_for(payload)
            return event._replace(text=reason) if reason else None
        if event.kind is Kind.FAIL:
            return failure(event, payload.text("error"), payload.text("last_assistant_message"))
        if event.kind is Kind.STOP:
            return _with_background(event, payload)._replace(
                text=payload.text("last_assistant_message")
            )
        if event.kind in (Kind.SUBAGENT_START, Kind.TOOL_START) and event.agent_id:
            # The file is not there yet when the subagent first starts.
            description = files.subagent_description(event.transcript, event.agent_id)
            return event._replace(description=description)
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

    def folder(self, env: Mapping[str, str]) -> str:
        return env.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")

    def poll(self, watched: Watched) -> list[AgentEvent]:
        return polling.poll(watched)

    def discover(self, folder: str) -> list[Found]:
        return polling.discover(folder)

    def left_in_order(self, watched: Watched) -> bool:
        """With no hooks to say goodbye, a clean exit shows in that its status file is gone."""
        status_file = files.status_file(watched.folder, watched.pid)
        return not watched.has_hooks and not os.path.exists(status_file)

    def limit(self, transcript: str) -> Limit | None:
        return polling.limit(transcript)

    def find_transcript(self, folder: str, session_id: str) -> str:
        return files.find_transcript(folder, session_id)

    def settings_file(self, scope: Scope, root: Path) -> Path:
        if scope is Scope.GLOBAL:
            return Path(self.folder(os.environ), "settings.json")
        return (
            root / ".claude" / ("settings.json" if scope is Scope.SHARED else "settings.local.json")
        )

    def skills_folder(self, scope: Scope, root: Path) -> Path:
        return self.settings_file(scope, root).with_name("skills")

    def mcp_settings(self, scope: Scope, root: Path) -> McpSettings:
        return setup.mcp_settings(scope, root)

    def accounts(self) -> list[Account]:
        return setup.accounts(Path(self.folder(os.environ)))

    def has_plugin(self, settings: Fields) -> bool:
        return settings.child("enabledPlugins").flag(setup.PLUGIN_ID)

    def plugin_folder(self) -> str:
        return setup.plugin_folder(Path(self.folder(os.environ)))

    def typed_prompt(self, prompt: str) -> str | None:
        return typed_prompt(prompt)

    def switched_off(self, path: Path, settings: Fields) -> str:
        off = settings.flag("disableAllHooks")
        return f'{path} turns all hooks off; remove "disableAllHooks"' if off else ""


def _waiting_for(payload: Fields) -> str:
    if name := payload.text("tool_name"):
        return _QUESTIONS.get(name, f"permission: {name}")
    return _DIALOGS.get(payload.text("notification_type"), "")


def _with_background(stop: AgentEvent, payload: Fields) -> AgentEvent:
    """Adds the agents that run on. A session does not wait for a dev server that it has left."""
    if "background_tasks" not in payload:
        return stop
    tasks = payload.children("background_tasks")
    running = [task for task in tasks if task.text("status") == "running"]
    background = {
        task.text("id"): _LABEL_PREFIXES[task.text("type")] + task.text("description")
        for task in running
        if task.text("type") in _LABEL_PREFIXES
    }
    # A workflow's agents are not listed. A teammate is, but by another id, and even while idle.
    has_unlisted = any(task.text("type") in ("workflow", "teammate") for task in running)
    return stop._replace(background=background, has_unlisted=has_unlisted)


ADAPTER = Claude()
