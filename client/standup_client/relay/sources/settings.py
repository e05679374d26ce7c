"""The machine's settings, whenever their file changes."""

from __future__ import annotations

from standup_client import sharing
from standup_client.base import config
from standup_client.base.errors import Unconfigured
from standup_client.base.files import version_of
from standup_client.base.system import host_name
from standup_client.relay.core.events import Login, SettingsRead


class SettingsFile:
    def __init__(self) -> None:
        self._path = config.config_path()
        self._version: tuple[int, ...] | None = None

    def news(self) -> SettingsRead | None:
        version = version_of(self._path)
        if version == self._version:
            return None
        self._version = version
        try:
            settings = config.load()
        except Unconfigured as error:
            return SettingsRead(Login(), host_name(), config.FACTS, problem=str(error))
        login = Login(settings.url, settings.token)
        return SettingsRead(login, settings.machine, sharing.machine_level(), settings.carry)
