"""Work items' hook rules. The board decides, and an agent waits only where a rule can apply."""

from __future__ import annotations

from standup_client.agents.events import AgentEvent, Kind
from standup_client.git.actions import Action
from standup_client.relay.core.effects import AnswerHook, CheckRules
from standup_client.relay.core.events import HookHeard, RulesChecked
from standup_client.relay.core.session import Session
from standup_client.relay.core.state import State
from standup_client.relay.protocol import RuleCheck

RETRY_EVERY = 1.0


def observe(state: State, session: Session, event: AgentEvent) -> None:
    """Notes when a session may have taken an item, or had one taken from it."""
    tool = event.tool
    ran_standup = event.kind is Kind.TOOL_END and "standup" in tool.name + tool.command
    is_unknown = session.session_id not in state.rules.checks
    if not session.ending and (ran_standup or is_unknown or event.kind is Kind.PROMPT):
        state.rules.stale.add(session.session_id)


def check(state: State, session: Session, heard: HookHeard, hook_number: int) -> bool:
    """Asks the board about what the agent is about to do. False if no rule can apply."""
    known = state.rules.checks.get(session.session_id, RuleCheck())
    actions = tuple(action for action in heard.actions if _may_apply(action, known))
    if not actions or state.rules.away_since is not None:
        return False
    can_deny = heard.event.kind is Kind.TOOL_START
    request = CheckRules(state.settings.login, session.session_id, session.consent)
    state.effects.append(
        request._replace(hook_number=hook_number, actions=actions, can_deny=can_deny)
    )
    return True


def refresh(state: State) -> None:
    """Keeps what is known of each session fresh, away from any agent's path."""
    rules = state.rules
    if rules.is_refreshing or not rules.stale:
        return
    if rules.away_since is not None and state.is_within(RETRY_EVERY, rules.away_since):
        return
    session = state.sessions[rules.stale.pop()]
    rules.is_refreshing = True
    state.effects.append(CheckRules(state.settings.login, session.session_id, session.consent))


def checked(state: State, event: RulesChecked) -> None:
    rules, session_id = state.rules, event.session_id
    if not event.hook_number:
        rules.is_refreshing = False
    rules.away_since = None if event.check is not None else state.now
    if session_id not in state.sessions:
        return
    if event.check is None:
        rules.stale.add(session_id)
    else:
        rules.checks[session_id] = event.check
    hook = state.held_hooks.get(event.hook_number)
    if hook is None:
        return
    hook.awaits_rules = False
    advice = event.advice
    if advice and advice.deny:
        del state.held_hooks[event.hook_number]
        state.effects.append(AnswerHook(hook.reply, advice))
    elif advice and not (hook.is_edit and rules.warnings.get(session_id) == advice.text):
        rules.warnings[session_id] = advice.text
        state.mailboxes[session_id].deliver(hook.agent_id, advice.text)


def _may_apply(action: Action, known: RuleCheck) -> bool:
    if action.kind in ("merge", "push"):
        return True
    return known.is_involved if action.kind in ("edit", "stop") else known.has_items
