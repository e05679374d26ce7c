"""The Claude Code plugin. Its root is the `client` folder, so it carries the client with it."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path

from standup_client.agents.adapter import Scope
from standup_client.agents.claude import Claude
from standup_client.shapes import Fields
from standup_client.wiring.jsonfile import JsonFile
from standup_client.wiring.launcher import guarded

AGENT = Claude.name
ID = "standup@standup"


def hooks() -> dict[str, object]:
    """What `client/hooks/hooks.json` must hold."""
    entry = Claude().entry(_command('"${CLAUDE_PLUGIN_ROOT}"'))
    return {"hooks": {event: [entry] for event in Claude.hooks}}


def is_enabled(settings: Fields) -> bool:
    return settings.child("enabledPlugins").flag(ID)


def installed_command(settings: Sequence[JsonFile]) -> str:
    """The hook of the installed copy, if these of Claude Code's settings turn the plugin on."""
    if not any(is_enabled(Fields(file.data)) for file in settings):
        return ""
    folder = Claude().settings_file(Scope.GLOBAL, Path()).with_name("plugins")
    copies = Fields.read(str(folder / "installed_plugins.json")).child("plugins").children(ID)
    return _command(shlex.quote(copies[0].text("installPath"))) if copies else ""


def _command(root: str) -> str:
    return guarded(f"python3 -IS {root}/standup_client/hook.py {AGENT}", AGENT)
