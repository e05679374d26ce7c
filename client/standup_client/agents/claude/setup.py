"""Claude Code's configuration folders, its list of MCP servers and its plugins."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from standup_client.agents.adapter import Account, McpSettings, Scope
from standup_client.base.loose import Fields
from standup_client.git.checkout import enclosing_checkout

PLUGIN_ID = "standup@standup"


def accounts(current: Path) -> list[Account]:
    """This shell's folder, and each other in the usual places that Claude Code has run in."""
    home = Path.home()
    found = {current.resolve(): Account(current / "settings.json")}
    for folder in sorted([*home.glob(".claude*"), *home.glob(".config/claude*")]):
        # Other tools' folders have such names too, and some have a settings.json.
        if not any(os.path.exists(folder / mark) for mark in ("projects", ".claude.json")):
            continue
        if folder == home / ".claude":
            # Naming the default folder would move .claude.json into it.
            prefix = "env -u CLAUDE_CONFIG_DIR "
        else:
            prefix = f"env CLAUDE_CONFIG_DIR={shlex.quote(str(folder))} "
        found.setdefault(folder.resolve(), Account(folder / "settings.json", prefix))
    return list(found.values())


def mcp_settings(scope: Scope, root: Path) -> McpSettings:
    if scope is Scope.SHARED:
        return McpSettings(root / ".mcp.json")
    path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    if scope is Scope.GLOBAL:
        return McpSettings(path, is_private=True)
    # It files all of a repo's worktrees under the first.
    checkout = enclosing_checkout(str(root))
    project = checkout.main_root if checkout else str(root)
    return McpSettings(path, ("projects", project, "mcpServers"), is_private=True)


def plugin_folder(folder: Path) -> str:
    installed = Fields.read(str(folder / "plugins" / "installed_plugins.json"))
    copies = installed.child("plugins").children(PLUGIN_ID)
    return copies[0].text("installPath") if copies else ""
