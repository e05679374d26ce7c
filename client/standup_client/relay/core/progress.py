"""How far one process of a session is in its turn, and how each event moves it on."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from standup_client.agents.events import AgentEvent, Kind
from standup_client.base.redact import safe_line, summary

# The id of the session's own agent, among its subagents.
MAIN = ""
MAX_SUBAGENTS = 100
MAX_CALLS = 100
# How long an agent's files may take to agree with a hook.
POLL_LAG = 2.0

NEEDS_YOU, WORKING, WAITING, YOUR_TURN = "needs_you", "working", "waiting", "your_turn"


class Call(NamedTuple):
    """A tool call that has started and not ended."""

    agent_id: str
    activity: str
    # It starts a subagent, for the task that `order` describes.
    delegates: bool = False
    order: str = ""


class Subagent(NamedTuple):
    started_at: float
    label: str = ""
    type: str = ""
    in_background: bool = False
    # A stop has named it among those still running, so a stop that does not name it ends it.
    was_listed: bool = False


class Ask(NamedTuple):
    reason: str
    tool: str
    at: float
    # False while it may be answered with no person asked, as under `-p`.
    is_certain: bool = True


@dataclass
class Progress:
    # 0 where the agent has no process of its own to watch.
    pid: int = 0
    started: str = ""
    # When polling first found the process gone.
    gone_since: float = 0
    in_turn: bool = False
    # When a hook last showed its own model at work. What polling finds from before is outdated.
    busy_at: float = 0
    failure: str = ""
    calls: dict[str, Call] = field(default_factory=dict)
    asks: dict[str, Ask] = field(default_factory=dict)
    subagents: dict[str, Subagent] = field(default_factory=dict)

    @property
    def state(self) -> str:
        if self._reason_for_a_person:
            return NEEDS_YOU
        own_calls = [call for call in self.calls.values() if call.agent_id == MAIN]
        only_delegates = bool(own_calls) and all(call.delegates for call in own_calls)
        if self.subagents and (only_delegates or not self.in_turn):
            return WAITING
        return WORKING if self.in_turn else YOUR_TURN

    @property
    def waiting_for(self) -> str:
        return "subagents" if self.state == WAITING else self._reason_for_a_person

    @property
    def activity(self) -> str:
        """Its own newest tool call, or else its subagents'."""
        calls = [call for call in self.calls.values() if not call.delegates]
        own_calls = [call for call in calls if call.agent_id == MAIN]
        return (own_calls or calls)[-1].activity if calls else ""

    def without_words(self) -> Progress:
        return replace(
            self,
            calls={key: call._replace(order="") for key, call in self.calls.items()},
            subagents={key: each._replace(label="") for key, each in self.subagents.items()},
        )

    def hear(self, event: AgentEvent, path: str = "") -> None:
        """Takes in a hook's event. `path` is the file in the repo that its tool works on."""
        kind = event.kind
        is_main = event.agent_id == MAIN
        if kind is Kind.START and event.headless and not event.compacted:
            self.in_turn = True
        elif kind in (Kind.PROMPT, Kind.WAKE) and is_main:
            self.begin_turn(event.at)
        elif kind is Kind.TOOL_START:
            self._start_call(event, path)
        elif kind is Kind.TOOL_END:
            self._end_call(event)
        elif kind is Kind.ASK:
            self._ask(event)
        elif kind is Kind.ANSWER:
            self.asks.pop(event.agent_id, None)
        elif kind is Kind.STOP:
            self._stop(event)
            self.busy_at = event.at
        elif kind in (Kind.FAIL, Kind.LIMIT):
            self._fail(event)
        elif kind is Kind.SUBAGENT_START:
            self._start_subagent(event)
            self._describe_subagent(event.agent_id, event.description)
        elif kind is Kind.SUBAGENT_STOP and not is_main:
            self._end_subagent(event.agent_id)

    def see(self, event: AgentEvent, now: float, has_hooks: bool) -> None:
        """Takes in what polling found. Seeing the same again changes nothing."""
        kind = event.kind
        if kind is Kind.SEEN_BUSY:
            self._see_busy(event.at, now, has_hooks)
        elif kind is Kind.SUBAGENT_START:
            self._start_subagent(event)
        elif kind is Kind.SUBAGENT_STOP:
            self._end_subagent(event.agent_id)
        elif event.at < self.busy_at:
            return
        elif kind is Kind.SEEN_WAITING:
            self._see_waiting(event)
        elif kind is Kind.SEEN_IDLE:
            self._see_idle(event.at)
            if event.speaks_for_subagents:
                self._end_unlisted_before(event.at)
        elif kind is Kind.STOP:
            self._stop(event)
        elif kind in (Kind.FAIL, Kind.LIMIT) and not self.failure:
            self._fail(event)

    def begin_turn(self, at: float) -> None:
        self._forget_work_of(MAIN)
        self.in_turn = True
        self.busy_at = at
        self.failure = ""

    @property
    def _reason_for_a_person(self) -> str:
        return next((ask.reason for ask in self.asks.values() if ask.is_certain), self.failure)

    def _start_call(self, event: AgentEvent, path: str) -> None:
        tool = event.tool
        activity = safe_line(f"{tool.name[:80]} {path}".strip(), 300)
        call = Call(event.agent_id, activity, bool(tool.delegates), summary(tool.delegates))
        self.calls[call_key(event)] = call
        if len(self.calls) > MAX_CALLS:
            del self.calls[next(iter(self.calls))]
        if event.agent_id == MAIN:
            self.in_turn = True
            self.busy_at = event.at
            self.failure = ""
        else:
            self._describe_subagent(event.agent_id, event.description)

    def _end_call(self, event: AgentEvent) -> None:
        call = self.calls.pop(call_key(event), None)
        ask = self.asks.get(event.agent_id)
        # Of several calls made at once, another may finish while one waits for its answer.
        if ask and ask.tool in ("", safe_line(event.tool.name, 80)):
            del self.asks[event.agent_id]
        if call and call.delegates:
            # A delegation that returns while its subagent runs has left it in the background.
            for agent_id, subagent in self.subagents.items():
                if subagent.label == call.order:
                    self.subagents[agent_id] = subagent._replace(in_background=True)

    def _ask(self, event: AgentEvent) -> None:
        if self.asks and not event.tool.name:
            return  # A reminder of a request that has already named its tool.
        reason = safe_line(event.text, 100) or "an answer"
        tool = safe_line(event.tool.name, 80)
        self.asks[event.agent_id] = Ask(reason, tool, event.at, is_certain=not event.headless)

    def _stop(self, event: AgentEvent) -> None:
        self.failure = ""
        self._end_turn()
        if event.background is None:
            return
        for agent_id in self.subagents.keys() - event.background.keys():
            if self.subagents[agent_id].was_listed or not event.has_unlisted:
                self._end_subagent(agent_id)
        for agent_id, description in list(event.background.items())[:MAX_SUBAGENTS]:
            known = self.subagents.get(agent_id, Subagent(event.at))
            self.subagents[agent_id] = known._replace(in_background=True, was_listed=True)
            self._describe_subagent(agent_id, description)

    def _fail(self, event: AgentEvent) -> None:
        self._end_turn()
        self.failure = safe_line(event.text, 100) or "an error"

    def _start_subagent(self, event: AgentEvent) -> None:
        agent_id = event.agent_id
        if agent_id == MAIN or agent_id in self.subagents or len(self.subagents) >= MAX_SUBAGENTS:
            return
        # A start with no description is most likely that of the oldest order not yet matched.
        labels = {subagent.label for subagent in self.subagents.values()}
        orders = (call.order for call in self.calls.values() if call.order)
        unmatched = next((order for order in orders if order not in labels), "")
        label = summary(event.description) or unmatched
        self.subagents[agent_id] = Subagent(event.at, label, safe_line(event.agent_type, 80))

    def _describe_subagent(self, agent_id: str, description: str) -> None:
        label = summary(description)
        if label and agent_id in self.subagents:
            self.subagents[agent_id] = self.subagents[agent_id]._replace(label=label)

    def _end_subagent(self, agent_id: str) -> None:
        self.subagents.pop(agent_id, None)
        self._forget_work_of(agent_id)

    def _see_waiting(self, event: AgentEvent) -> None:
        """A person is being asked, whatever the hook let us expect."""
        asks = self.asks or {MAIN: Ask(safe_line(event.text, 100) or "an answer", "", event.at)}
        self.asks = {agent_id: ask._replace(is_certain=True) for agent_id, ask in asks.items()}

    def _see_busy(self, since: float, now: float, has_hooks: bool) -> None:
        """Ends what it was waiting for: an approval fires no hook."""
        self._forget_asks_before(since)
        # Still busy well after it asked, so another hook has answered.
        self.asks = {
            agent_id: ask
            for agent_id, ask in self.asks.items()
            if not ask.tool or now - ask.at < POLL_LAG
        }
        if self.in_turn:
            return
        if not has_hooks:
            self.begin_turn(since)
        elif now - max(since, self.busy_at) > POLL_LAG and not (self.subagents or self.failure):
            # Another hook keeps the turn from ending, or the hook of its start was lost.
            self.in_turn = True

    def _see_idle(self, since: float) -> None:
        """Ends the turn: Esc and a refusal fire no hook."""
        self._forget_asks_before(since)
        if not self.in_turn:
            return
        self._end_turn()
        for agent_id, subagent in list(self.subagents.items()):
            if not subagent.in_background:
                self._end_subagent(agent_id)

    def _end_unlisted_before(self, moment: float) -> None:
        """Ends the subagents that no stop can name: one that is killed fires no hook."""
        for agent_id, subagent in list(self.subagents.items()):
            if not subagent.in_background and subagent.started_at < moment:
                self._end_subagent(agent_id)

    def _end_turn(self) -> None:
        self.in_turn = False
        self._forget_work_of(MAIN)

    def _forget_asks_before(self, moment: float) -> None:
        self.asks = {agent_id: ask for agent_id, ask in self.asks.items() if ask.at > moment}

    def _forget_work_of(self, agent_id: str) -> None:
        self.calls = {key: call for key, call in self.calls.items() if call.agent_id != agent_id}
        self.asks.pop(agent_id, None)


def call_key(event: AgentEvent) -> str:
    """What a call's start and end have in common. Not every agent gives a call an id."""
    return event.tool.call_id[:200] or f"{event.agent_id} {event.tool.name[:80]}"
