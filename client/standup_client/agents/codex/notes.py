"""The settings found for each session of the background server, kept on disk.

A session outlives its terminal and the relay, and its own commands need them too.
"""

from __future__ import annotations

import contextlib
import json
import os
import zlib
from typing import NamedTuple

from standup_client.base import config, processes, typed
from standup_client.base.files import write_atomically


class Pid(NamedTuple):
    number: int
    started: str

    @classmethod
    def of(cls, process: processes.Process) -> Pid:
        return cls(process.pid, process.started)


class Note(NamedTuple):
    settings: dict[str, str]
    # A checksum of each setting in the server's environment, which is not the session's.
    inherited: dict[str, int]
    server: Pid
    # The terminals that the session may belong to.
    terminals: list[Pid]


def checksum(value: str) -> int:
    return zlib.crc32(os.fsencode(value))


def read(session_id: str) -> Note | None:
    return _read(_path(session_id))


def write(session_id: str, note: Note) -> None:
    """Also removes the notes of servers that have died, since a note may hold a token."""
    os.makedirs(_folder(), mode=0o700, exist_ok=True)
    for entry in os.scandir(_folder()):
        other = _read(entry.path)
        if other and not processes.is_running(*other.server):
            _remove(entry.path)
    write_atomically(_path(session_id), json.dumps(typed.encode(note)).encode(), 0o600)


def remove(session_id: str) -> None:
    _remove(_path(session_id))


def _read(path: str) -> Note | None:
    try:
        with open(path, "rb") as file:
            return typed.decode(Note, json.load(file))
    except (OSError, ValueError, typed.Malformed):
        return None


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(path)


def _folder() -> str:
    return os.path.join(config.state_folder(), "codex")


def _path(session_id: str) -> str:
    return os.path.join(_folder(), f"{os.path.basename(session_id)}.json")
