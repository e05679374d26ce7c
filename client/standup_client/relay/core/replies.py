"""When a hook is answered, and with what. An agent waits only for what may concern it now."""

from __future__ import annotations

from standup_client.agents.events import Advice, Kind
from standup_client.relay.core import rules
from standup_client.relay.core.effects import AnswerHook
from standup_client.relay.core.events import HookHeard
from standup_client.relay.core.session import Session
from standup_client.relay.core.state import HeldHook, State

# The most that an agent ever waits for the board.
PATIENCE = 0.3


def hold(state: State, session: Session, heard: HookHeard) -> None:
    event = heard.event
    mailbox = state.mailboxes[session.session_id]
    is_edit = bool(event.tool.edits)
    hook = HeldHook(
        heard.reply, session.session_id, event.agent_id, heard.is_answered, is_edit, state.now
    )
    may_be_warned = event.kind is Kind.TOOL_END and bool(heard.files) and not mailbox.is_alone
    begins_turn = event.kind in (Kind.START, Kind.PROMPT, Kind.WAKE)
    if heard.is_answered and (may_be_warned or begins_turn):
        hook.question = mailbox.asked
    state.hooks_heard += 1
    hook.awaits_rules = rules.check(state, session, heard, state.hooks_heard)
    state.held_hooks[state.hooks_heard] = hook


def release(state: State) -> None:
    """Answers each hook that has nothing left to wait for."""
    for number, hook in list(state.held_hooks.items()):
        if _deadline(state, hook) is None:
            del state.held_hooks[number]
            state.effects.append(AnswerHook(hook.reply, _notices(state, hook)))


def deadlines(state: State) -> list[float]:
    return [_deadline(state, hook) or state.now for hook in state.held_hooks.values()]


def _deadline(state: State, hook: HeldHook) -> float | None:
    """Until when the hook still waits, or None if it need not."""
    if hook.session_id not in state.sessions or not state.is_within(PATIENCE, hook.since):
        return None
    if hook.awaits_rules:
        return hook.since + PATIENCE
    outgoing = state.outgoing
    if outgoing.problem or state.mailboxes[hook.session_id].answered >= hook.question:
        return None
    # A board that hangs is waited for once, and not by every hook.
    since = hook.since if outgoing.in_flight is None else min(hook.since, outgoing.sent_at)
    return since + PATIENCE if state.is_within(PATIENCE, since) else None


def _notices(state: State, hook: HeldHook) -> Advice | None:
    if not hook.is_answered or hook.session_id not in state.sessions:
        return None
    text = state.mailboxes[hook.session_id].collect(hook.agent_id)
    return Advice(text) if text else None
