"""Other processes. A pid alone can be reused, so each is known by its start time too."""

from __future__ import annotations

from collections.abc import Iterator

from standup_client.base import system
from standup_client.base.system import Process, look_up, recall

__all__ = ["Process", "behind_shells", "family", "is_running", "lineage", "look_up", "recall"]

_SHELLS = {"sh", "bash", "dash", "zsh", "fish", "ksh", "ash", "env", "standup"}


def is_running(pid: int, started: str) -> bool:
    process = recall(pid)
    return process is not None and process.started == started


def lineage(pid: int) -> Iterator[Process]:
    while pid > 1 and (process := look_up(pid)):
        yield process
        pid = process.parent


def behind_shells(pid: int) -> Process | None:
    """The program that ran a hook, given the hook's parent."""
    return next((process for process in lineage(pid) if process.name not in _SHELLS), None)


def family(pid: int) -> list[Process]:
    """A process and its descendants."""
    parents = system.parents()
    pids = [pid]
    for parent in pids:
        pids += [child for child in parents if parents[child] == parent]
    return list(filter(None, map(look_up, pids)))
