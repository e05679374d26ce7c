"""What standup must know about an agent."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum
from pathlib import Path

from standup_client import processes
from standup_client.agents.events import Advice, Event, Kind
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
    # What the user must still do after `init`.
    after_init = ""

    @abstractmethod
    def parse(self, payload: Fields, env: Mapping[str, str]) -> Event | None: ...

    @abstractmethod
    def settings_file(self, scope: Scope, root: Path) -> Path: ...

    def is_default(self, scope: Scope) -> bool:
        """Whether `init` wires it without being asked."""
        return True

    def recognises(self, payload: Fields) -> bool:
        return False

    def process(self, env: Mapping[str, str]) -> processes.Process | None:
        """The process that is the session's own, if there is one."""
        return processes.behind_shells(int(env["ppid"]))

    def entry(self, command: str) -> dict[str, object]:
        """What goes into the settings file's list for each hook."""
        return {"hooks": [{"type": "command", "command": command, "timeout": 5}]}

    def reply(self, event: Event, advice: Advice | None) -> dict[str, object] | None:
        if advice is None:
            return None
        output = (
            {"permissionDecision": "deny", "permissionDecisionReason": advice.text}
            if advice.deny
            else {"additionalContext": advice.text}
        )
        return {"hookSpecificOutput": {"hookEventName": event.hook, **output}}
