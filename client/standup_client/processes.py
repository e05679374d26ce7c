"""Other processes. A pid alone can be reused, so each is known by its start time too."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

HAS_PROC = os.path.exists("/proc/self/stat")

_SHELLS = {"sh", "bash", "dash", "zsh", "fish", "ksh", "ash", "env", "standup"}


class Process(NamedTuple):
    pid: int
    started: str
    parent: int
    name: str


def look_up(pid: int) -> Process | None:
    """None if it has ended, as a zombie has."""
    if not 0 < pid < 2**31:
        return None
    return _from_proc(pid) if HAS_PROC else _from_ps(pid)


def recall(pid: int) -> Process | None:
    """As `look_up`, for a process that is asked about at every hook or tick."""
    if HAS_PROC:
        return look_up(pid)
    # Running `ps` that often would be felt. A signal notices an exit, and `ps` a reuse.
    return _recently(pid, int(time.time() // 30)) if _exists(pid) else None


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
    parents, pids = _parents(), [pid]
    for parent in pids:
        pids += [child for child in parents if parents[child] == parent]
    return list(filter(None, map(look_up, pids)))


def _parents() -> dict[int, int]:
    if HAS_PROC:
        everyone = (_from_proc(int(name)) for name in os.listdir("/proc") if name.isdecimal())
        return {process.pid: process.parent for process in everyone if process}
    table = subprocess.run(["/bin/ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True)
    return {int(pid): int(parent) for pid, parent in map(bytes.split, table.stdout.splitlines())}


def _from_proc(pid: int) -> Process | None:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            head, _, tail = os.fsdecode(file.read(2048)).rpartition(")")
    except OSError:
        return None
    fields = tail.split()
    if len(fields) < 20 or fields[0] in "ZX":
        return None
    return Process(pid, fields[19], int(fields[1]), head.partition("(")[2])


def _from_ps(pid: int) -> Process | None:
    columns = [word for name in ("stat", "ppid", "lstart", "comm") for word in ("-o", f"{name}=")]
    output = subprocess.run(
        ["/bin/ps", "-ww", *columns, "-p", str(pid)],
        capture_output=True,
        env={"LC_ALL": "C", "TZ": "UTC"},
    ).stdout
    fields = os.fsdecode(output).split(None, 7)
    if len(fields) < 8 or fields[0].startswith("Z"):
        return None
    name = os.path.basename(fields[7].strip()).lstrip("-")
    return Process(pid, " ".join(fields[2:7]), int(fields[1]), name)


@lru_cache(maxsize=256)
def _recently(pid: int, period: int) -> Process | None:
    return look_up(pid)


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return True
