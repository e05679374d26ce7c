"""What only the end of Copilot's log tells: a dialog, its answer, Esc, and a turn that failed."""

from __future__ import annotations

import time

from standup_client.agents.copilot import log
from standup_client.agents.events import AgentEvent, Kind
from standup_client.base.files import cached_until_changed
from standup_client.base.loose import Fields
from standup_client.transcripts.lines import last_lines
from standup_client.transcripts.reader import timestamp

# Where nobody can answer, as under `-p`, a request is logged and then refused within this long.
REFUSED_WITHIN = 0.5

_OPENINGS = ("session.start", "session.resume")
_SUBAGENT_ENDS = ("subagent.completed", "subagent.failed")
_TYPES = {
    *_OPENINGS,
    *_SUBAGENT_ENDS,
    *("permission.requested", "permission.completed", "user.message", "assistant.turn_start"),
    *("assistant.message", "abort", "session.error", "session.usage_checkpoint"),
    *("session.shutdown", "hook.end"),
}


class _Tail:
    """How a session stands, by the records at the end of its log."""

    def __init__(self, path: str) -> None:
        self.has_shut_down = False
        self._written_at = 0.0
        self._is_between_turns = False
        self._turn: AgentEvent | None = None
        self._requests: dict[str, AgentEvent] = {}
        self._ended_subagents: dict[str, AgentEvent] = {}
        for line in last_lines(path):
            if log.is_worth_parsing(line, _TYPES):
                self._take(Fields.parse(line))

    def events(self, now: float) -> list[AgentEvent]:
        events = list(self._ended_subagents.values())
        for request in self._requests.values():
            if abs(now - request.at) > REFUSED_WITHIN:
                # It is still open, although another tool may have started since.
                return [*events, request._replace(at=self._written_at)]
        return [*events, self._turn] if self._turn else events

    def _take(self, record: Fields) -> None:
        kind, data, agent_id = record.text("type"), record.child("data"), record.text("agentId")
        at = timestamp(record.text("timestamp"))
        self._written_at = max(self._written_at, at)
        busy = AgentEvent(Kind.SEEN_BUSY, "", at)
        if kind == "permission.requested":
            reason = f"permission: {data.child('permissionRequest').text('kind') or 'a tool'}"
            self._requests[data.text("requestId")] = AgentEvent(
                Kind.SEEN_WAITING, "", at, text=reason
            )
        elif kind == "permission.completed":
            # After Esc, this may follow the abort that has closed the request.
            if self._requests.pop(data.text("requestId"), None):
                self._turn = busy
        elif kind in _SUBAGENT_ENDS:
            # One that fails gets no hook.
            self._ended_subagents[agent_id] = busy._replace(
                kind=Kind.SUBAGENT_STOP, agent_id=agent_id
            )
            if self._is_between_turns and self._turn and self._turn.kind is Kind.SEEN_BUSY:
                self._turn = self._turn._replace(kind=Kind.SEEN_IDLE)
        elif not agent_id:
            self._take_own(kind, data, at)

    def _take_own(self, kind: str, data: Fields, at: float) -> None:
        """Takes in a record of the session itself, and not of a subagent."""
        idle = AgentEvent(Kind.SEEN_IDLE, "", at)
        if kind in _OPENINGS:
            self.has_shut_down = False
            self._end_turn(None)
        elif kind == "session.shutdown":
            self.has_shut_down = True
        elif kind in ("user.message", "assistant.turn_start"):
            self._is_between_turns = False
            if self._turn and self._turn.kind is not Kind.SEEN_BUSY:
                self._turn = None
        elif kind == "assistant.message" and not data.children("toolRequests"):
            self._is_between_turns = True
            self._turn = None
        elif kind == "abort":
            self._end_turn(idle)
        elif kind == "session.error":
            ending, reason = log.failure(data)
            self._end_turn(AgentEvent(ending, "", at, text=reason))
        elif kind == "session.usage_checkpoint" and self._is_between_turns:
            # Esc before the first reply takes the prompt out of the log, and leaves only this.
            self._turn = idle

    def _end_turn(self, event: AgentEvent | None) -> None:
        self._is_between_turns = True
        self._turn = event
        self._requests.clear()


_tail_of = cached_until_changed(_Tail)


def poll(path: str) -> list[AgentEvent]:
    return _tail_of(path).events(time.time())


def has_shut_down(path: str) -> bool:
    return _tail_of(path).has_shut_down
