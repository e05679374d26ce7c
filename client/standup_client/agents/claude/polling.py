"""What fires no hook: an approval, Esc, a refusal, and all that a session without hooks does."""

from __future__ import annotations

import os
import time

from standup_client.agents.claude import files
from standup_client.agents.claude.messages import THROTTLED, failure, is_throttle
from standup_client.agents.events import AgentEvent, Found, Kind, Limit, Watched
from standup_client.base import processes, system

_KINDS = {"busy": Kind.SEEN_BUSY, "waiting": Kind.SEEN_WAITING, "idle": Kind.SEEN_IDLE}


def poll(watched: Watched) -> list[AgentEvent]:
    events = []
    status = files.read_status(files.status_file(watched.folder, watched.pid))
    if status and status.session_id != watched.session_id:
        status = None
    team = files.read_team(files.team_file(watched.folder, watched.session_id))
    seen = _seen(watched, status, team) if status else None
    if seen:
        events.append(seen)
    # The transcript's end stands in for a missing status file, or for missing hooks.
    if seen is None or (not watched.has_hooks and seen.kind is Kind.SEEN_IDLE):
        events += _ending(watched)
    if team:
        events.append(_teammates(watched, team))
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
            is_other = is_throttle(ending.error, ending.explanation)
            return Limit(THROTTLED if is_other else "", ending.resets_at)
        time.sleep(0.1)
    return None


def _seen(watched: Watched, status: files.Status, team: files.Team | None) -> AgentEvent:
    # A lead says that it is busy for as long as a teammate has a pane, even an idle one.
    if status.status == "busy" and team and team.size:
        ending = files.read_ending(watched.transcript)
        if ending and ending.ends_turn:
            return AgentEvent(Kind.SEEN_IDLE, watched.session_id, max(status.at, ending.at))
    event = AgentEvent(_KINDS[status.status], watched.session_id, status.at)
    return event._replace(text=status.waiting_for, speaks_for_subagents=True)


def _teammates(watched: Watched, team: files.Team) -> AgentEvent:
    """One label stands for the teammates in panes, since each has a row of its own."""
    kind = Kind.SUBAGENT_START if team.working else Kind.SUBAGENT_STOP
    event = AgentEvent(kind, watched.session_id, time.time(), agent_id="teammates")
    return event._replace(agent_type="teammates", description="Teammates in other panes")


def _ending(watched: Watched) -> list[AgentEvent]:
    ending = files.read_ending(watched.transcript)
    if ending is None:
        return []
    stop = AgentEvent(Kind.STOP, watched.session_id, ending.at)
    if ending.interrupted:
        return [stop._replace(kind=Kind.SEEN_IDLE)]
    if watched.has_hooks:
        return []
    return [failure(stop, ending.error, ending.explanation) if ending.error else stop]
