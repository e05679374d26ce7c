"""The client's settings: the environment first, then ~/.config/standup/env."""

from __future__ import annotations

import os
import posix
from collections.abc import Mapping
from typing import NamedTuple

from standup_client import hook
from standup_client.base import envfile
from standup_client.base.errors import Unconfigured
from standup_client.base.system import host_name
from standup_client.base.text import plain

FACTS, SUMMARY, FULL = "facts", "summary", "full"


class Config(NamedTuple):
    url: str
    token: str
    share: str
    carry: bool
    machine: str

    @property
    def is_complete(self) -> bool:
        return bool(self.url and self.token)


def config_path() -> str:
    return os.fsdecode(hook.config_file(posix.environ))


def state_folder() -> str:
    return os.fsdecode(hook.state_folder(posix.environ))


def load(env: Mapping[str, str] = os.environ) -> Config:
    saved = envfile.read(config_path())

    def setting(name: str) -> str:
        return env.get(name, "").strip() or saved.get(name, "")

    return Config(
        url=setting("STANDUP_URL").rstrip("/"),
        token=setting("STANDUP_TOKEN"),
        share=share_level(setting("STANDUP_SHARE")),
        carry=is_on(setting("STANDUP_CARRY")),
        machine=plain(setting("STANDUP_MACHINE"), 100).strip() or host_name(),
    )


def require() -> Config:
    config = load()
    if not config.is_complete:
        raise Unconfigured(
            'not logged in; run "standup serve" for a board of your own, '
            'or "standup login --url URL" to join one'
        )
    return config


def save(url: str | None, token: str | None) -> None:
    os.makedirs(os.path.dirname(config_path()), mode=0o700, exist_ok=True)
    envfile.update(config_path(), {"STANDUP_URL": url, "STANDUP_TOKEN": token})


def share_level(value: str) -> str:
    """A misspelt level shares the least."""
    level = value.strip().lower() or SUMMARY
    return level if level in (SUMMARY, FULL) else FACTS


def is_on(value: str) -> bool:
    return value.strip().lower() in ("1", "true", "yes", "on")
