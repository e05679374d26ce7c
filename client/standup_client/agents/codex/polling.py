"""What fires no hook in Codex: an error of the API, a usage limit, and an approval."""

from __future__ import annotations

from typing import NamedTuple

from standup_client.agents.codex import rollout
from standup_client.agents.events import AgentEvent, Kind, Watched
from standup_client.base.files import cached_until_changed
from standup_client.base.loose import Fields
from standup_client.transcripts.lines import last_lines
from standup_client.transcripts.reader import timestamp

MAX_POLLED_SUBAGENTS = 20


class Turn(NamedTuple):
    """The last turn in a file."""

    ended_at: float = 0
    problem: str = ""
    resets_at: float | None = None
    # While it runs: when a tool last returned, if no other is still running or waiting.
    tools_returned_at: float = 0


def poll(watched: Watched) -> list[AgentEvent]:
    session_id = watched.session_id
    turn = last_turn(watched.transcript)
    subagents = {
        agent_id: last_turn(path) for agent_id, path in _latest_subagents(watched.transcript)
    }
    # A subagent that fails gets no stop of its own.
    events = [
        AgentEvent(Kind.SUBAGENT_STOP, session_id, its_turn.ended_at, agent_id=agent_id)
        for agent_id, its_turn in subagents.items()
        if its_turn.problem
    ]
    if turn.ended_at:
        kinds = {"": Kind.STOP, "interrupted": Kind.STOP, rollout.USAGE_LIMIT: Kind.LIMIT}
        kind = kinds.get(turn.problem, Kind.FAIL)
        events.append(AgentEvent(kind, session_id, turn.ended_at, text=turn.problem))
    elif turn.tools_returned_at and all(each.ended_at for each in subagents.values()):
        # A long command returns to the model while it still runs, and its hook comes much later.
        events.append(AgentEvent(Kind.SEEN_BUSY, session_id, turn.tools_returned_at))
    return events


def is_limited(transcript: str) -> bool:
    return last_turn(transcript).problem == rollout.USAGE_LIMIT


@cached_until_changed
def last_turn(transcript: str) -> Turn:
    ended_at, problem, returned_at = 0.0, "", 0.0
    returned: set[str] = set()
    for record in map(Fields.parse, reversed(last_lines(transcript))):
        payload, at = record.child("payload"), timestamp(record.text("timestamp"))
        kind = payload.text("type")
        if kind == "task_started":
            break
        if kind in ("task_complete", "turn_aborted") and not ended_at:
            ended_at, problem = at, rollout.problem_of(payload)
            if problem != rollout.USAGE_LIMIT:
                break
        elif kind == "token_count" and ended_at:
            return Turn(ended_at, problem, _reset_time(payload.child("rate_limits")))
        elif kind in rollout.OUTPUTS:
            returned.add(payload.text("call_id"))
            returned_at = returned_at or at
        elif kind in rollout.CALLS and not ended_at and payload.text("call_id") not in returned:
            return Turn()
    return Turn(ended_at, problem, tools_returned_at=returned_at)


@cached_until_changed
def _latest_subagents(transcript: str) -> list[tuple[str, str]]:
    found = rollout.subagents(transcript, rollout.current_folders(transcript))
    return [(header.id, path) for path, header in found.items()][-MAX_POLLED_SUBAGENTS:]


def _reset_time(limits: Fields) -> float | None:
    """When the last of the windows that are used up begins again."""
    windows = (limits.child("primary"), limits.child("secondary"))
    resets = [each.number("resets_at") for each in windows if each.number("used_percent") >= 100]
    return max((reset for reset in resets if 0 < reset < 1e10), default=None)
