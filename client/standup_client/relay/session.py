"""One session's latest state, and how each event changes it. No I/O."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from standup_client.agents.events import Event, Kind
from standup_client.config import FACTS, SUMMARY
from standup_client.redact import safe_line, summary
from standup_client.text import plain

MAIN = ""
MAX_SUBAGENTS = 100
MAX_CALLS = 100
# How long the status file may take to agree with a hook.
STATUS_LAG = 2.0


class Call(NamedTuple):
    agent_id: str
    tool: str
    activity: str
    delegates: str


class Subagent(NamedTuple):
    label: str
    started_at: float
    in_background: bool = False


class Ask(NamedTuple):
    reason: str
    tool: str
    at: float


@dataclass
class Session:
    """All of it is already redacted, and is saved for the next relay to pick up."""

    session_id: str
    agent: str
    # Its worktree, or its folder outside any repo. `cwd` is where hooks last said it was.
    root: str
    cwd: str = ""
    pid: int = 0
    process_started: str = ""
    config_folder: str = ""
    transcript: str = ""
    share: str = SUMMARY
    carry: bool = False
    headless: bool = False
    # Found by `follow`, with no hook heard yet.
    discovered: bool = False
    # What a runner told its worker, from STANDUP_ROLE and STANDUP_ITEM.
    role: str = ""
    item: str = ""

    state: str = "your_turn"
    state_since: float = 0
    active_at: float = 0
    in_turn: bool = False
    # When a hook last showed the session's own model at work. Older evidence is outdated.
    busy_at: float = 0
    turn: str = ""
    # It has used a tool in this turn. A mere reply, such as one to "thanks", unparks nothing.
    worked: bool = False
    failure: str = ""
    limited: bool = False
    calls: dict[str, Call] = field(default_factory=dict)
    asks: dict[str, Ask] = field(default_factory=dict)
    subagents: dict[str, Subagent] = field(default_factory=dict)
    last_prompt: str = ""
    title: str = ""
    tokens: dict[str, int] | None = None

    # By worktree, the paths that its tools wrote, and when.
    edited: dict[str, dict[str, float]] = field(default_factory=dict)
    ran_command_at: float = 0
    told: list[str] = field(default_factory=list)

    # Why it must be parked, until the board has heard. `handoff` follows, once git has been read.
    parking: str = ""
    handoff: dict[str, object] | None = None
    ended_at: float = 0
    crashed: bool = False

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Session:
        session = cls(**{key: saved[key] for key in saved.keys() & cls.__dataclass_fields__.keys()})
        session.calls = {key: Call(*value) for key, value in session.calls.items()}
        session.asks = {key: Ask(*value) for key, value in session.asks.items()}
        session.subagents = {key: Subagent(*value) for key, value in session.subagents.items()}
        return session

    @property
    def waiting_for(self) -> str:
        if self.state == "waiting":
            return "subagents"
        return next((ask.reason for ask in self.asks.values()), self.failure)

    @property
    def activity(self) -> str:
        """Its own newest tool call, or else its subagents'."""
        calls = [call for call in self.calls.values() if not call.delegates]
        own = [call for call in calls if call.agent_id == MAIN]
        return (own or calls)[-1].activity if calls else ""

    def words(self, text: str) -> str:
        """As much of a person's or a model's words as may be shared in a row."""
        return "" if self.share == FACTS else summary(text)

    def apply(self, event: Event, now: float, path: str = "") -> None:
        """`path` is the repo-relative file that the event's tool works on."""
        self.title = self.words(event.title) or self.title
        self.active_at = now
        kind = event.kind
        if event.implies_prompt and not self.in_turn and event.turn != self.turn:
            self._begin_turn(plain(event.turn, 100), now)
        if kind is Kind.START and not event.compacted:
            self.in_turn = self.in_turn or event.headless
        elif kind in (Kind.PROMPT, Kind.WAKE) and not event.agent_id:
            self._prompted(event, now)
        elif kind is Kind.TOOL_START:
            self._tool_started(event, now, path)
        elif kind is Kind.TOOL_END:
            self._tool_ended(event, now)
        elif kind is Kind.ASK:
            self._asked(event, now)
        elif kind is Kind.STOP:
            self._stopped(event, now)
        elif kind in (Kind.FAIL, Kind.LIMIT):
            self._failed(event)
        elif kind is Kind.SUBAGENT_START:
            self._subagent_started(event, now)
        elif kind is Kind.SUBAGENT_STOP:
            self.subagents.pop(event.agent_id, None)
            self._forget_work_of(event.agent_id or None)
        if kind in (Kind.TOOL_START, Kind.TOOL_END) and not event.agent_id:
            self.worked = True
        self.settle(now)

    def describe_subagent(self, agent_id: str, description: str) -> None:
        if agent_id in self.subagents and (label := self.words(description)):
            self.subagents[agent_id] = self.subagents[agent_id]._replace(label=label)

    def saw_waiting(self, reason: str, at: float) -> None:
        if not self.asks and not self.headless and at >= self.busy_at:
            self.asks[MAIN] = Ask(reason, "", at)

    def saw_busy(self, at: float) -> None:
        """An approval fires no hook. Nor does anything, in a session that was only discovered."""
        self.asks = {agent_id: ask for agent_id, ask in self.asks.items() if ask.at > at}
        if self.discovered and not self.in_turn:
            self._begin_turn(f"{at:.3f}", at)
            self.active_at = at

    def still_busy(self, since: float, now: float) -> None:
        """Another hook has answered the permission request, or keeps the turn from ending."""
        self.asks = {
            agent_id: ask
            for agent_id, ask in self.asks.items()
            if not ask.tool or now - ask.at < STATUS_LAG
        }
        if since <= self.busy_at < now - STATUS_LAG and not (self.subagents or self.failure):
            self.in_turn = True

    def saw_idle(self, at: float) -> None:
        """Nor do Esc and a refusal."""
        if at < self.busy_at:
            return
        self.asks = {agent_id: ask for agent_id, ask in self.asks.items() if ask.at > at}
        if self.in_turn:
            self._end_turn()
            self.active_at = at
            for agent_id, subagent in list(self.subagents.items()):
                if not subagent.in_background:
                    del self.subagents[agent_id]
                    self._forget_work_of(agent_id)

    def settle(self, now: float) -> None:
        own = [call for call in self.calls.values() if call.agent_id == MAIN]
        only_delegating = bool(own) and all(call.delegates for call in own)
        if self.asks or self.failure:
            state = "needs_you"
        elif self.subagents and (only_delegating or not self.in_turn):
            state = "waiting"
        else:
            state = "working" if self.in_turn else "your_turn"
        if state != self.state or not self.state_since:
            self.state, self.state_since = state, now

    def _prompted(self, event: Event, now: float) -> None:
        if event.kind is Kind.PROMPT:
            self.last_prompt = self.words(event.text) or self.last_prompt
            self._begin_turn(plain(event.turn, 100) or f"{now:.3f}", now)
        else:
            self._begin_turn(self.turn, now)

    def _begin_turn(self, turn: str, now: float) -> None:
        if turn != self.turn:
            self.turn, self.worked, self.limited = turn, False, False
        self._forget_work_of(MAIN)
        self.in_turn, self.busy_at, self.failure = True, now, ""

    def _model_answered(self, now: float) -> None:
        if self.limited:  # It woke by itself at the reset, which is as good as a prompt.
            self.turn, self.limited = f"{now:.3f}", False
        self.failure, self.parking, self.handoff = "", "", None

    def _tool_started(self, event: Event, now: float, path: str) -> None:
        tool = event.tool
        name = safe_line(tool.name, 80)
        delegates = tool.delegates and (self.words(tool.delegates) or " ")
        activity = safe_line(f"{name} {path}".strip(), 300)
        self.calls[call_key(event)] = Call(event.agent_id, name, activity, delegates)
        if len(self.calls) > MAX_CALLS:
            del self.calls[next(iter(self.calls))]
        if not event.agent_id:
            self._model_answered(now)
            self.in_turn, self.busy_at = True, now

    def _tool_ended(self, event: Event, now: float) -> None:
        call = self.calls.pop(call_key(event), None)
        ask = self.asks.get(event.agent_id)
        # Of several calls made at once, another may finish while one waits for its answer.
        if ask and ask.tool in ("", safe_line(event.tool.name, 80)):
            del self.asks[event.agent_id]
        if event.tool.command:
            self.ran_command_at = now
        if call and call.delegates:
            # A delegation that returns while its subagent runs has left it in the background.
            for agent_id, subagent in self.subagents.items():
                if subagent.label == call.delegates or call.delegates == " ":
                    self.subagents[agent_id] = subagent._replace(in_background=True)

    def _asked(self, event: Event, now: float) -> None:
        if event.headless or (self.asks and not event.tool.name):
            return
        tool = safe_line(event.tool.name, 80)
        self.asks[event.agent_id] = Ask(safe_line(event.text, 100), tool, now)

    def _stopped(self, event: Event, now: float) -> None:
        self._model_answered(now)
        self._end_turn()
        self.busy_at = now
        if event.background is not None:
            for agent_id in self.subagents.keys() - event.background.keys():
                self._forget_work_of(agent_id)
            self.subagents = {
                agent_id: self.subagents.get(agent_id, Subagent("subagent", now))._replace(
                    in_background=True
                )
                for agent_id in list(event.background)[:MAX_SUBAGENTS]
            }
            for agent_id, description in event.background.items():
                self.describe_subagent(agent_id, description)

    def _failed(self, event: Event) -> None:
        self._end_turn()
        self.failure = event.text
        if event.kind is Kind.LIMIT and not self.limited:
            self.limited, self.parking, self.handoff = True, event.text, None

    def _subagent_started(self, event: Event, now: float) -> None:
        if not event.agent_id or event.agent_id in self.subagents:
            return
        # The start has no description. It is most likely that of the oldest unmatched order.
        labels = {subagent.label for subagent in self.subagents.values()}
        orders = (call.delegates.strip() for call in self.calls.values())
        ordered = next((order for order in orders if order and order not in labels), "")
        if len(self.subagents) < MAX_SUBAGENTS:
            label = ordered or self.words(event.text) or safe_line(event.agent_type, 80)
            self.subagents[event.agent_id] = Subagent(label or "subagent", now)

    def _end_turn(self) -> None:
        self.in_turn = False
        self._forget_work_of(MAIN)

    def _forget_work_of(self, agent_id: str | None) -> None:
        self.calls = {key: call for key, call in self.calls.items() if call.agent_id != agent_id}
        self.asks = {key: ask for key, ask in self.asks.items() if key != agent_id}


def call_key(event: Event) -> str:
    return event.tool.call_id[:200] or f"{event.agent_id} {event.tool.name[:80]}"
