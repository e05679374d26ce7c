"""Asks the board what work items' rules say of an action. Only its kind leaves the machine."""

from __future__ import annotations

from standup_client import sharing
from standup_client.agents.events import Advice
from standup_client.base import typed
from standup_client.base.errors import Failure, Refused
from standup_client.git.actions import Action
from standup_client.git.run import try_git
from standup_client.relay.core.effects import CheckRules
from standup_client.relay.core.events import RulesChecked
from standup_client.relay.core.replies import PATIENCE
from standup_client.relay.protocol import RuleCheck
from standup_client.relay.sinks.connections import Connections
from standup_client.relay.threads import Emit

TIMEOUT = 3.0


def check_rules(connections: Connections, order: CheckRules, emit: Emit) -> None:
    check = advice = None
    try:
        check, advice = _check(connections, order)
    except Failure:
        pass  # The uplink logs why the board is away.
    finally:
        emit(RulesChecked(order.session_id, order.hook_number, check, advice))


def _check(connections: Connections, order: CheckRules) -> tuple[RuleCheck, Advice | None]:
    if sharing.level_of(order.consent) == sharing.OFF:
        return RuleCheck(), None
    if not order.actions:
        return _ask(connections, order, None), None
    warning = None
    for action in order.actions:
        check = _ask(connections, order, action.kind)
        if check.text and not _is_exempt(action, check.unless):
            if check.deny and order.can_deny:
                return check, Advice(check.text, deny=True)
            warning = warning or Advice(check.text)
    return check, warning


def _ask(connections: Connections, order: CheckRules, kind: str | None) -> RuleCheck:
    request = {"session_id": order.session_id, "action": kind}
    timeout = PATIENCE if order.hook_number else TIMEOUT
    try:
        with connections.to(order.login) as board:
            return typed.decode(RuleCheck, board.call("POST", "/ops/check_hook", request, timeout))
    except Refused:
        return RuleCheck()  # A board that has no work items.


def _is_exempt(action: Action, approved: tuple[str, ...]) -> bool:
    """Whether it lands an approved commit. They are compared here, so that no ref is sent."""
    if not (approved and action.source):
        return bool(approved)
    commit = try_git(
        action.folder, "rev-parse", "--verify", "--quiet", f"{action.source}^{{commit}}"
    )
    return not commit or commit.startswith(approved)
