"""standup as an agent's plugin. Its root is the `client` folder, so it carries the client."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from standup_client.agents.adapter import Adapter
from standup_client.base.loose import Fields
from standup_client.wiring.hookfile import HookFile
from standup_client.wiring.launcher import guarded


def installed_command(adapter: Adapter, settings: Sequence[HookFile]) -> str:
    """The hook of the installed copy, if these of the agent's settings turn the plugin on."""
    if not any(adapter.has_plugin(Fields(file.data)) for file in settings):
        return ""
    folder = adapter.plugin_folder()
    return hook_command(adapter, shlex.quote(folder)) if folder else ""


def hook_command(adapter: Adapter, quoted_root: str) -> str:
    run = f"python3 -IS {quoted_root}/standup_client/hook.py {adapter.name}"
    return guarded(run, adapter.name)
