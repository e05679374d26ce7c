"""The file that carries an agent's hooks: its settings, or a file that is all standup's."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, Union

from standup_client.agents.adapter import Adapter
from standup_client.base.errors import Failure
from standup_client.base.files import write_atomically
from standup_client.wiring.hooks import add_hooks, remove_hooks, wired_commands
from standup_client.wiring.jsonfile import JsonFile
from standup_client.wiring.launcher import MARK

_JSON_STRING = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"')


class SettingsFile(JsonFile):
    """The agent's settings, in which only standup's entries change."""

    def __init__(self, adapter: Adapter, path: Path) -> None:
        super().__init__(path, adapter.allows_comments)
        self._adapter = adapter

    @property
    def commands(self) -> dict[str, str]:
        """The wired command of each hook."""
        return wired_commands(self.data)

    @property
    def is_outdated(self) -> bool:
        """Never: a missing hook shows in `commands`, and the rest is the user's."""
        return False

    def wire(self, command: str) -> None:
        add_hooks(self, self._adapter, command)

    def unwire(self) -> None:
        remove_hooks(self, self._adapter)


class OwnFile:
    """A file that standup writes and removes whole, such as a plugin. Wire it, then save."""

    def __init__(self, adapter: Adapter, path: Path) -> None:
        self.path = path
        # It holds none of the agent's settings.
        self.data: dict[str, Any] = {}
        self._adapter = adapter
        try:
            # Git may have checked it out with CRLF, which reading as text undoes.
            self._text = path.read_text("utf-8-sig", "replace") if path.exists() else ""
        except OSError as error:
            raise Failure(f"{path}: {error.strerror}; it was left as it is") from None
        self._original = self._text

    @property
    def commands(self) -> dict[str, str]:
        """The wired command of each hook. They all have the same."""
        command = self._command
        return dict.fromkeys(self._adapter.hooks, command) if command else {}

    @property
    def is_outdated(self) -> bool:
        """Whether `init` would now write something else around the same command."""
        return self._text != self._adapter.own_file(self._command)

    @property
    def is_changed(self) -> bool:
        return self._text != self._original

    def wire(self, command: str) -> None:
        if self._text.strip() and MARK not in self._text:
            raise Failure(
                f"{self.path}: standup did not write it; it was left as it is. "
                "Rename it, and run this again"
            )
        self._text = self._adapter.own_file(command)

    def unwire(self) -> None:
        if MARK in self._text:
            self._text = ""

    def save(self) -> None:
        if not self.is_changed:
            return
        # Through a link, only emptying the file unwires what the link leads to.
        if self._text or self.path.is_symlink():
            write_atomically(self.path, self._text.encode())
        else:
            self.path.unlink()

    @property
    def _command(self) -> str:
        strings = _JSON_STRING.findall(self._text)
        return next((json.loads(string) for string in strings if MARK in string), "")


HookFile = Union[SettingsFile, OwnFile]


def open_hook_file(adapter: Adapter, path: Path) -> HookFile:
    return OwnFile(adapter, path) if adapter.has_own_file else SettingsFile(adapter, path)
