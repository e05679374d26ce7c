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
    resets_at: float | None


def status_file(folder: str, pid: int) -> str:
    return os.path.join(folder, "sessions", f"{pid}.json")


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
    return Fields.read(os.path.join(folder, name)).text("description")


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
    return Ending(
        timestamp(record.text("timestamp")),
        record.text("type") == "user"
        and any(text.startswith("[Request interrupted by user") for text in texts),
        (record.text("error") or "unknown") if record.flag("isApiErrorMessage") else "",
        resets_at if 0 < resets_at < 1e10 else None,
    )
