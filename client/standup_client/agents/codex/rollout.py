"""Codex's session files, which it calls rollouts: `sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl`.

The format is not documented, so anything absent or strange reads as "nothing known".
"""

from __future__ import annotations

import contextlib
import glob
import os
import time
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from standup_client.base.files import cached_until_changed
from standup_client.base.loose import Fields
from standup_client.transcripts.lines import BLOCK, last_lines
from standup_client.transcripts.reader import timestamp

USAGE_LIMIT = "usage limit"
CALLS = ("function_call", "custom_tool_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")

_ID_LENGTH = 36
_CAUSES = {401: ": sign-in", 429: ": rate limit"}


class Header(NamedTuple):
    """What a file's first line says."""

    id: str = ""
    # For a subagent: the session that it belongs to, and the agent that started it.
    session_id: str = ""
    parent_id: str = ""
    role: str = ""
    cwd: str = ""
    originator: str = ""
    # A fork may begin with a copy of its parent's lines. Its own have this number or a later one.
    own_from: float = 0
    # Older releases do not number their lines, and `unmarked_copy` must find where it ends.
    has_unmarked_copy: bool = False
    # A fork that copies nothing, and points at its parent's file.
    continues_file: bool = False

    @classmethod
    def of(cls, record: Fields) -> Header:
        meta = record.child("payload")
        if record.text("type") != "session_meta":
            return cls()
        spawn = meta.child("source").child("subagent").child("thread_spawn")
        parent_id = meta.text("parent_thread_id") or spawn.text("parent_thread_id")
        return cls(
            meta.text("id"),
            meta.text("session_id") or parent_id or meta.text("id"),
            parent_id,
            spawn.text("agent_role"),
            meta.text("cwd"),
            meta.text("originator"),
            meta.number("subagent_history_start_ordinal"),
            bool(meta.text("forked_from_id")) and "ordinal" not in record,
            bool(meta.child("history_base")),
        )


class Copy(NamedTuple):
    """The part of a fork's file that is its parent's history."""

    until: float = 0
    # The parent's running total, which the fork goes on from.
    total_tokens: float = 0


def header(path: str) -> Header:
    try:
        return _header(path)
    except (OSError, ValueError):
        return Header()


@lru_cache(maxsize=512)
def _header(path: str) -> Header:
    """Raises, and so is not cached, until the first line has been written."""
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        found = Header.of(Fields.parse(file.readline(BLOCK)))
    if not any(found):
        raise ValueError(path)
    return found


def unmarked_copy(path: str) -> Copy | None:
    """Finds the fork's first own turn, whose id is later than its own. None if it has none yet."""
    total = 0.0
    with contextlib.suppress(OSError), open(path, "rb") as file:
        for line in iter(lambda: file.readline(BLOCK), b""):
            if b'"task_started"' not in line and b'"token_count"' not in line:
                continue
            record = Fields.parse(line)
            payload = record.child("payload")
            if payload.text("turn_id") > header(path).id:
                return Copy(timestamp(record.text("timestamp")), total)
            total = running_total(payload) or total
    return None


def running_total(token_count: Fields) -> float:
    return token_count.child("info").child("total_token_usage").number("total_tokens")


def problem_of(ending: Fields) -> str:
    """Why a turn ended badly, in our own words. Empty if it did not."""
    if ending.text("type") == "turn_aborted":
        return "interrupted"
    error = ending.child("error")
    if not error:
        return ""
    kind = error.text("codex_error_info")
    if kind == "usage_limit_exceeded":
        return USAGE_LIMIT
    details = map(Fields, error.child("codex_error_info").raw.values())
    status = next((int(each.number("http_status_code")) for each in details), 0)
    return "API error" + _CAUSES.get(401 if kind == "unauthorized" else status, "")


def sessions_folder(path: str) -> str:
    """The folder of all days' files, or an empty string for a file that was moved out of it."""
    folder = path.rsplit("/", 4)[0]
    return folder if os.path.basename(folder) == "sessions" else ""


def folders_since(path: str) -> list[str]:
    """Every folder that may hold a subagent of this session. Each is filed by its own day."""
    own, root = os.path.dirname(path), sessions_folder(path)
    days = glob.glob(f"{glob.escape(root)}/*/*/*") if root else []
    return [own, *sorted(day for day in days if day > own)]


def current_folders(path: str) -> list[str]:
    """The folders in which a subagent of this session may appear now, whatever its time zone."""
    own, root = os.path.dirname(path), sessions_folder(path)
    moments = (time.time() + days * 86400 for days in (-1, 0, 1)) if root else ()
    days = (time.strftime("%Y/%m/%d", time.gmtime(moment)) for moment in moments)
    return list(dict.fromkeys([own, *(f"{root}/{day}" for day in days)]))


def subagents(path: str, folders: Iterable[str]) -> dict[str, Header]:
    """The session's subagents in these folders, by their files, oldest first."""
    session_id = header(path).id
    found: dict[str, Header] = {}
    for folder in folders if session_id else ():
        # Ids are in the order of time, so older files need not be opened.
        files = [file for file in _files_in(folder) if _id_of(file) > session_id]
        for file, child in zip(files, map(header, files)):
            if child.parent_id and child.session_id == session_id:
                found[file] = child
    return found


def name_of(path: str, session_id: str) -> str:
    """What Codex calls the session. Its index does not say whether a person chose that."""
    root = sessions_folder(path)
    index = os.path.join(os.path.dirname(root), "session_index.jsonl")
    return _names(index).get(session_id, "") if root else ""


@cached_until_changed
def _names(index: str) -> dict[str, str]:
    records = map(Fields.parse, last_lines(index))
    return {record.text("id"): record.text("thread_name") for record in records}


@cached_until_changed
def _files_in(folder: str) -> list[str]:
    return sorted(glob.glob(f"{glob.escape(folder)}/rollout-*.jsonl"), key=_id_of)


def _id_of(path: str) -> str:
    return path.removesuffix(".jsonl")[-_ID_LENGTH:]
