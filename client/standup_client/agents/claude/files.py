"""What Claude Code's own files say that its hooks do not.

None of these formats is documented, so anything absent or strange reads as "nothing known".
"""

from __future__ import annotations

import glob
import os
from typing import NamedTuple

from standup_client.base.files import cached_until_changed
from standup_client.base.loose import Fields
from standup_client.transcripts.lines import last_lines
from standup_client.transcripts.reader import timestamp

# "shell" is a finished turn that has left a command running in the background.
_STATUSES = {"busy": "busy", "waiting": "waiting", "idle": "idle", "shell": "idle"}
_WAITING_FOR = {"permission prompt": "permission", "input needed": "a question"}


class Status(NamedTuple):
    session_id: str
    pid: int
    process_started: str
    cwd: str
    status: str
    waiting_for: str
    at: float
    # A process that is kept warm for a session that nobody has started yet.
    is_spare: bool


class Ending(NamedTuple):
    """The last thing in a conversation."""

    at: float
    interrupted: bool
    error: str
    explanation: str
    resets_at: float | None
    ends_turn: bool


class Team(NamedTuple):
    """Those of a session's teammates that are processes of their own, each in a pane."""

    size: int
    working: int


def status_file(folder: str, pid: int) -> str:
    return os.path.join(folder, "sessions", f"{pid}.json")


def is_spare(folder: str, pid: str) -> bool:
    """Unlike `read_status`, this can tell before the process has a status."""
    return pid.isdecimal() and Fields.read(status_file(folder, int(pid))).flag("spare")


def team_file(folder: str, session_id: str) -> str:
    return os.path.join(folder, "teams", f"session-{session_id[:8]}", "config.json")


@cached_until_changed
def read_team(path: str) -> Team | None:
    members = Fields.read(path).children("members")
    if not members:
        return None
    in_panes = [each for each in members if each.text("backendType") not in ("", "in-process")]
    return Team(len(in_panes), sum(member.flag("isActive") for member in in_panes))


def status_files(folder: str) -> list[str]:
    return glob.glob(os.path.join(glob.escape(folder), "sessions", "*.json"))


@cached_until_changed
def read_status(path: str) -> Status | None:
    fields = Fields.read(path)
    if not fields.text("sessionId") or fields.text("status") not in _STATUSES:
        return None
    return Status(
        fields.text("sessionId"),
        int(fields.number("pid")),
        fields.text("procStart"),
        fields.text("cwd"),
        _STATUSES[fields.text("status")],
        _WAITING_FOR.get(fields.text("waitingFor"), "input"),
        fields.number("statusUpdatedAt") / 1000,
        fields.flag("spare"),
    )


def find_transcript(folder: str, session_id: str) -> str:
    """By id, because a project's folder is named by a slug that two paths can share."""
    pattern = os.path.join(glob.escape(folder), "projects", "*", f"{glob.escape(session_id)}.jsonl")
    return next(glob.iglob(pattern), "")


def subagent_description(transcript: str, agent_id: str) -> str:
    folder = os.path.join(transcript.removesuffix(".jsonl"), "subagents")
    name = f"agent-{os.path.basename(agent_id)}.meta.json"
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        in_workflows = os.path.join(glob.escape(folder), "workflows", "*", glob.escape(name))
        path = next(glob.iglob(in_workflows), path)
    return Fields.read(path).text("description")


@cached_until_changed
def read_ending(transcript: str) -> Ending | None:
    for record in map(Fields.parse, reversed(last_lines(transcript))):
        if record.text("type") in ("user", "assistant") and not record.flag("isSidechain"):
            return _ending(record)
    return None


def _ending(record: Fields) -> Ending:
    message = record.child("message")
    texts = [
        message.text("content"),
        *(block.text("text") for block in message.children("content")),
    ]
    resets_at = record.child("quotaLimits").number("resetsAt")
    is_marked = any(text.startswith("[Request interrupted by user") for text in texts)
    interrupted = is_marked and record.text("type") == "user"
    error = (record.text("error") or "unknown") if record.flag("isApiErrorMessage") else ""
    return Ending(
        timestamp(record.text("timestamp")),
        interrupted,
        error,
        explanation="".join(texts)[:500] if error else "",
        resets_at=resets_at if 0 < resets_at < 1e10 else None,
        ends_turn=interrupted or message.text("stop_reason") in ("end_turn", "stop_sequence"),
    )
