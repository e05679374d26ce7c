"""What standup must know about an agent."""

from __future__ import annotations

import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum
from pathlib import Path

from standup_client import processes
from standup_client.agents.events import Advice, Event, Kind, Tool
from standup_client.shapes import Fields


class Scope(Enum):
    LOCAL = "local"
    SHARED = "shared"
    GLOBAL = "global"


class Adapter(ABC):
    """The defaults are Claude Code's conventions, which most other agents follow."""

    name: str
    title: str
    hooks: Mapping[str, Kind]
    # The kinds of event whose answer reaches the model.
    carries_notices: frozenset[Kind]
    # A new session in a process means that the process's last one is over.
    one_session_per_process = False
    # What else its settings file needs to be valid.
    required_settings: Mapping[str, object] = {}
    # A linked worktree also gets the hooks in the main checkout's local settings.
    spans_worktrees = False
    # What the user must still do after `init`.
    after_init = ""

    def parse(self, payload: Fields, env: Mapping[str, str]) -> Event | None:
        hook = payload.text("hook_event_name")
        kind = self.kind_of(hook)
        if kind is None:
            return None
        event = Event(
            kind,
            payload.text("session_id"),
            hook,
            cwd=payload.text("cwd"),
            agent_id=payload.text("agent_id"),
            agent_type=payload.text("agent_type"),
            transcript=payload.text("transcript_path"),
            tool=self.tool(payload),
            resumed=payload.text("source") == "resume",
            compacted=payload.text("source") == "compact",
        )
        return self.refine(event, payload, env)

    @abstractmethod
    def refine(self, event: Event, payload: Fields, env: Mapping[str, str]) -> Event | None:
        """Adds what only this agent's payloads say. None where the event means nothing."""

    @abstractmethod
    def tool(self, payload: Fields) -> Tool: ...

    @abstractmethod
    def settings_file(self, scope: Scope, root: Path) -> Path: ...

    def skills_folder(self, scope: Scope, root: Path) -> Path:
        return (Path.home() if scope is Scope.GLOBAL else root) / ".agents" / "skills"

    def switched_off(self, path: Path, settings: Fields) -> str:
        """How these settings stop every hook, with the remedy."""
        return ""

    def distrust(self, path: Path) -> str:
        """Why the agent would skip the hooks in this file, with the remedy."""
        return ""

    def is_default(self, scope: Scope) -> bool:
        """Whether `init` wires it without being asked."""
        return True

    def is_installed(self) -> bool:
        """Its command may be off this PATH, but its own folder is there once it has run."""
        folder = self.settings_file(Scope.GLOBAL, Path()).parent
        return folder.is_dir() or shutil.which(self.name) is not None

    def kind_of(self, hook: str) -> Kind | None:
        return self.hooks.get(hook)

    def is_answered(self, event: Event) -> bool:
        """Whether what the hook prints reaches the model. If not, a notice waits for the next."""
        return event.kind in self.carries_notices

    def recognises(self, payload: Fields) -> bool:
        return False

    def process(self, env: Mapping[str, str]) -> processes.Process | None:
        """The process that is the session's own, if there is one."""
        return processes.behind_shells(int(env["ppid"]))

    def entry(self, command: str) -> dict[str, object]:
        """What goes into the settings file's list for each hook. Codex warns at more than 3 s."""
        return {"hooks": [{"type": "command", "command": command, "timeout": 3}]}

    def reply(self, event: Event, advice: Advice | None) -> dict[str, object] | None:
        if advice is None:
            return None
        output = (
            {"permissionDecision": "deny", "permissionDecisionReason": advice.text}
            if advice.deny
            else {"additionalContext": advice.text}
        )
        return {"hookSpecificOutput": {"hookEventName": event.hook, **output}}
