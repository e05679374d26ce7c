"""Gemini's chat files: `.gemini/tmp/PROJECT/chats/session-TIME-ID.jsonl`.

The format is not documented, so anything absent or strange reads as "nothing known".
"""

from __future__ import annotations

import glob
import os
import re
from typing import NamedTuple

from standup_client.agents.events import Kind
from standup_client.base.files import cached_until_changed, version_of
from standup_client.base.loose import Fields
from standup_client.transcripts.lines import last_lines
from standup_client.transcripts.reader import timestamp

# What hooks have said, and the contents of the files that a prompt names with `@`.
_CONTEXT = re.compile(
    r"<hook_context>.*?</hook_context>\s*|--- Content from referenced files ---.*", re.DOTALL
)
_QUOTA = re.compile(r"exhausted your (?:daily quota|capacity)|quota will reset after", re.I)
_RESET = re.compile(r"reset after (?:(\d{1,4})h)?(?:(\d{1,4})m(?!s))?(?:(\d{1,6})(?:\.\d+)?s)?")


class Ending(NamedTuple):
    """A turn's end that was no reply."""

    kind: Kind
    at: float
    problem: str
    resets_at: float | None = None


def without_context(prompt: str) -> str:
    return _CONTEXT.sub("", prompt).strip()


def resumed_file(transcript: str) -> str:
    """The file of a resumed conversation. Its first hook names a new one, which is never used."""
    short_id = os.path.basename(transcript).rpartition("-")[2]
    pattern = f"{glob.escape(os.path.dirname(transcript))}/session-*-{glob.escape(short_id)}"
    files = glob.glob(pattern) if os.path.isdir(os.path.dirname(transcript)) else []
    return max(files, key=lambda file: version_of(file)[1:2], default=transcript)


@cached_until_changed
def ending(transcript: str) -> Ending | None:
    """How the last turn ended, if by Esc, a refusal or an error."""
    for record in map(Fields.parse, reversed(last_lines(transcript))):
        if found := ending_in(record):
            return found
        # A reply is written again as its tools are cancelled, which may be after the notice.
        statuses = [call.text("status") for call in record.children("toolCalls")]
        if record.text("type") in ("user", "gemini") and "cancelled" not in statuses:
            break
    return None


def ending_in(record: Fields) -> Ending | None:
    kind, text = record.text("type"), record.text("content")
    at = timestamp(record.text("timestamp"))
    if kind == "info" and text == "Request cancelled.":
        return Ending(Kind.SEEN_IDLE, at, "interrupted")
    if kind != "error" or not text.startswith("[API Error"):
        return None
    if not _QUOTA.search(text):
        return Ending(Kind.FAIL, at, "API error")
    reset = _RESET.search(text)
    hours, minutes, seconds = map(int, reset.groups("0")) if reset else (0, 0, 0)
    wait = hours * 3600 + minutes * 60 + seconds
    return Ending(Kind.LIMIT, at, "usage limit", at + wait if wait else None)
