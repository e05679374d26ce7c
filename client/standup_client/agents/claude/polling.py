"""What fires no hook: an approval, Esc, a refusal, and all that a session without hooks does."""

from __future__ import annotations

import os
import time

from standup_client.agents.claude import files
from standup_client.agents.claude.messages import failure
from standup_client.agents.events import AgentEvent, Found, Kind, Limit, Watched
from standup_client.base import processes, system

_KINDS = {"busy": Kind.SEEN_BUSY, "waiting": Kind.SEEN_WAITING, "idle": Kind.SEEN_IDLE}


def poll(watched: Watched) -> list[AgentEvent]:
    events = []
    status = files.read_status(files.status_file(watched.folder, watched.pid))
    if status and status.session_id != watched.session_id:
        status = None
    if status:
        kind = _KINDS[status.status]
        events.append(AgentEvent(kind, watched.session_id, status.at, text=status.waiting_for))
    # The transcript's end stands in for a missing status file, or for missing hooks.
    if status is None or (not watched.has_hooks and status.status == "idle"):
        events += _ending(watched)
    return events


def discover(folder: str) -> list[Found]:
    found = []
    for status in map(files.read_status, files.status_files(folder)):
        if status is None or status.is_spare:
            continue
        process = processes.recall(status.pid)
        # A killed session leaves its file behind, and another process may have its pid by now.
        is_its_own = process and system.has_start(process, status.process_started, status.at)
        if process and is_its_own and os.path.isdir(status.cwd):
            found.append(Found(status.session_id, process, status.cwd, status.at))
    return found


def limit(transcript: str) -> Limit | None:
    # The hook may come a moment before the record.
    for _ in range(5):
        ending = files.read_ending(transcript)
        if ending and ending.error:
            return Limit(resets_at=ending.resets_at)
        time.sleep(0.1)
    return None


def _ending(watched: Watched) -> list[AgentEvent]:
    ending = files.read_ending(watched.transcript)
    if ending is None:
        return []
    stop = AgentEvent(Kind.STOP, watched.session_id, ending.at)
    if ending.interrupted:
        return [stop._replace(kind=Kind.SEEN_IDLE)]
    if watched.has_hooks:
        return []
    return [failure(stop, ending.error) if ending.error else stop]
