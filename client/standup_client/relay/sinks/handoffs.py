"""Gathers what the next session will need to know, and pushes the work for it."""

from __future__ import annotations

from standup_client.agents.events import Limit
from standup_client.agents.registry import ADAPTERS
from standup_client.base.errors import Failure
from standup_client.base.text import plain
from standup_client.git import carry
from standup_client.git.carry import Handoff
from standup_client.git.checkout import enclosing_checkout
from standup_client.relay.core.effects import GatherHandoff, PushSnapshot
from standup_client.relay.core.events import HandoffGathered, SnapshotPushed
from standup_client.relay.threads import Emit, log


def gather_handoff(order: GatherHandoff, emit: Emit) -> None:
    handoff = Handoff(order.reason, plain(order.root))
    limit = Limit()
    try:
        if order.transcript and order.agent in ADAPTERS:
            limit = ADAPTERS[order.agent].limit(order.transcript) or limit
            handoff = handoff._replace(resets_at=limit.resets_at)
        if checkout := enclosing_checkout(order.root):
            dirty, unpushed = carry.unsaved_work(checkout.root)
            handoff = handoff._replace(dirty=dirty, unpushed=unpushed)
    except Failure as failure:
        log.warning("parking %s without counting its work: %s", order.session_id, failure)
    finally:
        emit(HandoffGathered(order.session_id, order.since, handoff, limit.other_cause))


def push_snapshot(order: PushSnapshot, emit: Emit) -> None:
    handoff = None
    try:
        if checkout := enclosing_checkout(order.root):
            handoff = carry.push_snapshot(checkout, order.session_id, order.written).as_handoff()
    except Failure as failure:
        log.warning("the work of %s was not carried: %s", order.session_id, failure)
    finally:
        emit(SnapshotPushed(order.session_id, handoff))
