"""What standup must know about an agent."""

from __future__ import annotations

import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from standup_client.agents.events import Advice, AgentEvent, Found, Kind, Limit, Tool, Watched
from standup_client.base import processes
from standup_client.base.loose import Fields
from standup_client.transcripts.reader import Reader


class Scope(Enum):
    LOCAL = "local"
    SHARED = "shared"
    GLOBAL = "global"


class McpSettings(NamedTuple):
    """The JSON file that lists an agent's MCP servers, and the keys that lead to them."""

    path: Path
    keys: tuple[str, ...] = ("mcpServers",)
    # The agent keeps secrets in it, so a new one is for its user alone.
    is_private: bool = False


class Account(NamedTuple):
    """One of an agent's configuration folders. People keep one an account, each wired apart."""

    settings_file: Path
    # What goes before a command so that it acts on this folder. Empty for this shell's own.
    prefix: str = ""


class Adapter(ABC):
    """The defaults are the conventions that most agents' hooks have in common."""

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
    # Its settings file may hold comments.
    allows_comments = False
    # It runs hooks in the user's login shell, which may be fish, and not in `sh`.
    uses_login_shell = False
    # `discover` can find its sessions, with no hooks wired.
    can_be_followed = False
    # False if its hooks tell of a tool only once it has run.
    announces_tools = True
    # What reads its transcripts. Without one, its timeline is made from its hooks.
    reader: type[Reader] | None = None
    # Its `settings_file` is standup's alone, such as a plugin, and `own_file` gives all its text.
    has_own_file = False

    def parse(self, payload: Fields, env: Mapping[str, str]) -> AgentEvent | None:
        hook = payload.text("hook_event_name")
        kind = self.kind_of(hook)
        if kind is None:
            return None
        event = AgentEvent(
            kind,
            payload.text("session_id"),
            hook=hook,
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
    def refine(
        self, event: AgentEvent, payload: Fields, env: Mapping[str, str]
    ) -> AgentEvent | None:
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

    def distrust(self, path: Path, commands: Mapping[str, str]) -> str:
        """Why the agent would skip these commands, by hook, in this file. With the remedy."""
        return ""

    def remarks(self) -> list[str]:
        """What else `doctor` should say where this agent is wired, although it is no fault."""
        return []

    def mcp_settings(self, scope: Scope, root: Path) -> McpSettings | None:
        return None

    def accounts(self) -> list[Account]:
        """This shell's configuration folder and any others that are in use, if it has such."""
        return []

    def has_plugin(self, settings: Fields) -> bool:
        """Whether these settings turn on standup's plugin, which carries hooks of its own."""
        return False

    def plugin_folder(self) -> str:
        """Where its installed copy of the plugin is, or an empty string."""
        return ""

    def typed_prompt(self, prompt: str) -> str | None:
        """What a person typed of a prompt, or None where the agent's harness is speaking."""
        return prompt

    def is_default(self, scope: Scope) -> bool:
        """Whether `init` wires it without being asked."""
        return True

    def is_installed(self) -> bool:
        """Its command may be off this PATH, but its own folder is there once it has run."""
        folder = self.settings_file(Scope.GLOBAL, Path()).parent
        return folder.is_dir() or shutil.which(self.name) is not None

    def kind_of(self, hook: str) -> Kind | None:
        return self.hooks.get(hook)

    def is_answered(self, event: AgentEvent) -> bool:
        """Whether what the hook prints reaches the model. If not, a notice waits for the next."""
        return event.kind in self.carries_notices

    def recognises(self, payload: Fields, env: Mapping[str, str]) -> bool:
        """Whether this agent ran the hook, although it was wired for another."""
        return False

    def own_settings(self, event: AgentEvent, env: Mapping[str, str]) -> Mapping[str, str]:
        """The environment whose `STANDUP_` settings are this session's, given its hook's."""
        return env

    def folder(self, env: Mapping[str, str]) -> str:
        """The agent's own folder, for a process with this environment. No other is read."""
        return ""

    def poll(self, watched: Watched) -> list[AgentEvent]:
        """What the agent's files say now that no hook has told, oldest first, each with its time.

        It is asked twice a second and may repeat itself: what is older than a hook is ignored.
        """
        return []

    def discover(self, folder: str) -> list[Found]:
        """The running sessions that this folder shows, with or without hooks."""
        return []

    def left_in_order(self, watched: Watched) -> bool:
        """Whether a process that has gone without a goodbye was told to exit, and did not crash."""
        return False

    def limit(self, transcript: str) -> Limit | None:
        """Looks into a refusal that may be a usage limit. None if its files do not tell."""
        return None

    def find_transcript(self, folder: str, session_id: str) -> str:
        """The transcript of a session whose hooks name none, or an empty string."""
        return ""

    def process(self, env: Mapping[str, str]) -> processes.Process | None:
        """The process that is the session's own, if there is one."""
        return processes.behind_shells(int(env["ppid"]))

    def entry(self, command: str) -> dict[str, object]:
        """What goes into the settings file's list for each hook. Some warn at more than 3 s."""
        return {"hooks": [{"type": "command", "command": command, "timeout": 3}]}

    def own_file(self, command: str) -> str:
        """The text of a file that runs this command, which it must hold as a JSON string."""
        raise NotImplementedError

    def reply(self, event: AgentEvent, advice: Advice | None) -> dict[str, object] | None:
        if advice is None:
            return None
        output = (
            {"permissionDecision": "deny", "permissionDecisionReason": advice.text}
            if advice.deny
            else {"additionalContext": advice.text}
        )
        return {"hookSpecificOutput": {"hookEventName": event.hook, **output}}
