"""Gathers what the next session will need to know, and pushes the work for it."""

from __future__ import annotations

import os
import time

from standup_client import sharing
from standup_client.agents.events import Limit
from standup_client.agents.registry import ADAPTERS
from standup_client.api.rows import fetch_rows
from standup_client.base.errors import Failure, Unconfirmed
from standup_client.base.text import plain
from standup_client.git import carry
from standup_client.git.carry import Handoff
from standup_client.git.checkout import enclosing_checkout
from standup_client.relay.core.effects import GatherHandoff, PushSnapshot
from standup_client.relay.core.events import HandoffGathered, SnapshotPushed
from standup_client.relay.sinks.connections import Connections
from standup_client.relay.threads import Emit, log

# In seconds: the pause before a board that is away is asked again.
RETRY_AFTER = 4.0


def gather_handoff(order: GatherHandoff, emit: Emit) -> None:
    handoff = Handoff(order.reason, plain(order.root))
    limit = Limit()
    snapshot = None
    try:
        if order.transcript and order.agent in ADAPTERS:
            limit = ADAPTERS[order.agent].limit(order.transcript) or limit
            handoff = handoff._replace(resets_at=limit.resets_at)
        if checkout := enclosing_checkout(order.root):
            dirty, unpushed = carry.unsaved_work(checkout.root)
            handoff = handoff._replace(dirty=dirty, unpushed=unpushed)
            if order.written is not None and (dirty or unpushed) and not limit.other_cause:
                snapshot = carry.make_snapshot(checkout, order.session_id, order.written)
    except Failure as failure:
        log.warning(
            "parking %s without counting or carrying its work: %s", order.session_id, failure
        )
    finally:
        emit(HandoffGathered(order.session_id, order.since, handoff, limit.other_cause, snapshot))


def push_snapshot(connections: Connections, order: PushSnapshot, emit: Emit) -> None:
    """Pushes only if the repo is still shared, and the board still has the work as parked."""
    outcome = SnapshotPushed(order.session_id, order.snapshot.commit, None)
    source = order.source
    try:
        if sharing.level_of(source) != sharing.OFF and _is_parked(connections, order):
            folder = source.root if os.path.isdir(source.root) else source.repo or source.root
            carry.push_snapshot(folder, order.snapshot)
            outcome = outcome._replace(handoff=carry.handoff_of(order.snapshot))
    except Unconfirmed:
        outcome = outcome._replace(is_postponed=True)
        time.sleep(RETRY_AFTER)
    except Failure as failure:
        log.warning("the work of %s was not carried: %s", order.session_id, failure)
    finally:
        emit(outcome)


def _is_parked(connections: Connections, order: PushSnapshot) -> bool:
    with connections.to(order.login) as board:
        _, rows = fetch_rows(board, None)
    return any(row.session_id == f"parked:{order.session_id}" for row in rows)
