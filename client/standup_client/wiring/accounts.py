"""The wiring of an agent's configuration folders, of which people keep one an account."""

from __future__ import annotations

from standup_client.agents.adapter import Account, Adapter
from standup_client.base.loose import Fields
from standup_client.wiring.hooks import is_wired
from standup_client.wiring.launcher import typed_name


def is_reporting(adapter: Adapter, account: Account) -> bool:
    """Whether every session of this account has hooks, by `init --global` or by the plugin."""
    path = account.settings_file
    return is_wired(path) or adapter.has_plugin(Fields.read(str(path)))


def command_for(verb: str, adapter: Adapter, account: Account) -> str:
    """The `init` or `uninstall` that acts on this account alone."""
    return f"{account.prefix}{typed_name()} {verb} --global --agent {adapter.name}"
