"""Codex's processes: its background server, the terminals that use it, and those that do not."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from standup_client.base import processes, system

# Its sandbox and other helpers are the same program, under other names.
_PROGRAM = re.compile(r"codex(?:-(?:x86_64|aarch64)-.*)?")
_HEADLESS = frozenset({"exec", "e", "review"})
_NO_TERMINAL = _HEADLESS | {"app-server", "exec-server", "mcp-server", "sandbox", "login", "queue"}
_NO_SERVER = frozenset({"--no-daemon", "--remote", "--cloud"})


class Running(NamedTuple):
    process: processes.Process
    arguments: list[str]
    env: dict[str, str]
    cwd: str

    @property
    def is_server(self) -> bool:
        return "--managed-daemon" in self.arguments

    @property
    def is_headless(self) -> bool:
        return not _HEADLESS.isdisjoint(self.arguments)

    @property
    def uses_server(self) -> bool:
        """Whether it is a terminal whose sessions run in the background server."""
        words = {argument.partition("=")[0] for argument in self.arguments}
        return words.isdisjoint(_NO_TERMINAL | _NO_SERVER)

    @property
    def opens_old_sessions(self) -> bool:
        return "resume" in self.arguments or "agents" in self.arguments

    @property
    def folder(self) -> str:
        """Where its new sessions work."""
        named = ""
        for argument, following in zip(self.arguments, [*self.arguments[1:], ""]):
            if argument in ("-C", "--cd"):
                named = following
            elif argument.startswith(("-C", "--cd=")):
                named = argument.removeprefix("--cd").removeprefix("-C").removeprefix("=")
        return os.path.realpath(os.path.join(self.cwd, named))


def home(env: Mapping[str, str]) -> str:
    return env.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def has_used_server(env: Mapping[str, str]) -> bool:
    return os.path.isdir(os.path.join(home(env), "app-server-daemon"))


def describe(process: processes.Process) -> Running | None:
    """None for a process that is not this user's Codex."""
    started = system.invocation(process.pid) if process.name.startswith("codex") else None
    if started is None or not started.arguments:
        return None
    program, *arguments = started.arguments
    if not _PROGRAM.fullmatch(os.path.basename(program)):
        return None
    return Running(process, arguments, started.env, started.cwd)


def behind_hook(env: Mapping[str, str]) -> Running | None:
    """The Codex that ran a hook. None if the hook has given up, and taken its shell along."""
    process = processes.behind_shells(int(env.get("ppid", 0)))
    return describe(process) if process else None


def sharing_home(env: Mapping[str, str]) -> list[Running]:
    """Every Codex that has the same settings folder as this environment, and so the same server."""

    def folder_of(env: Mapping[str, str]) -> str:
        return os.path.realpath(env.get("CODEX_HOME") or f"{env.get('HOME', '')}/.codex")

    everyone = filter(None, map(describe, system.named("codex")))
    return [each for each in everyone if folder_of(each.env) == folder_of(env)]
