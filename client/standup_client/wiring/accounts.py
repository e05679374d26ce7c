"""Claude Code's configuration folders. People keep one an account, and each is wired apart."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from standup_client.agents.claude_files import config_folder
from standup_client.shapes import Fields
from standup_client.wiring import plugin
from standup_client.wiring.hooks import is_wired
from standup_client.wiring.launcher import typed_name


class Account(NamedTuple):
    folder: Path
    # What goes before a command so that it acts on this folder. Empty for this shell's own.
    prefix: str

    @property
    def is_current(self) -> bool:
        return not self.prefix

    @property
    def has_hooks(self) -> bool:
        return is_wired(self.folder / "settings.json")

    @property
    def has_plugin(self) -> bool:
        return plugin.is_enabled(Fields.read(str(self.folder / "settings.json")))

    def command(self, verb: str) -> str:
        """The `init` or `uninstall` that acts on this folder alone."""
        return f"{self.prefix}{typed_name()} {verb} --global --agent {plugin.AGENT}"


def claude_accounts() -> list[Account]:
    """This shell's folder, and each other in the usual places that Claude Code has run in."""
    home = Path.home()
    current = Path(config_folder(os.environ))
    accounts = {current.resolve(): Account(current, "")}
    for folder in sorted([*home.glob(".claude*"), *home.glob(".config/claude*")]):
        # Other tools' folders have such names too, and some have a settings.json.
        if not any(os.path.exists(folder / mark) for mark in ("projects", ".claude.json")):
            continue
        if folder == home / ".claude":
            # Naming the default folder would move .claude.json into it.
            prefix = "env -u CLAUDE_CONFIG_DIR "
        else:
            prefix = f"env CLAUDE_CONFIG_DIR={shlex.quote(str(folder))} "
        accounts.setdefault(folder.resolve(), Account(folder, prefix))
    return list(accounts.values())
