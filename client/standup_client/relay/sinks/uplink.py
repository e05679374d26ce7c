"""Sends a batch to the board, with only what each session may share at this moment."""

from __future__ import annotations

import os
import random

from standup_client import __version__, sharing
from standup_client.api.board import Board
from standup_client.base import typed
from standup_client.base.errors import Failure, Refused
from standup_client.relay.core.effects import QueuedPost, Send
from standup_client.relay.core.events import BatchDelivered, BatchFailed, PostDelivered
from standup_client.relay.protocol import Batch, Receipt, Report
from standup_client.relay.sinks.connections import Connections
from standup_client.relay.threads import Emit, log
from standup_client.sharing import OFF

TIMEOUT = 5.0


class Uplink:
    """The core has one batch in flight at a time, so `send` never runs beside itself."""

    def __init__(self, home: str, connections: Connections) -> None:
        self._home = home
        self._connections = connections
        self._run = os.urandom(8).hex()
        self._batches = 0

    def send(self, order: Send, emit: Emit) -> None:
        outcome: BatchDelivered | BatchFailed = BatchFailed("the relay failed to send; see its log")
        try:
            with self._connections.to(order.login) as board:
                for post in order.posts:
                    emit(PostDelivered(post.post_id, _deliver(board, post)))
                outcome = self._send_batch(board, order)
        except Failure as failure:
            is_rejected = isinstance(failure, Refused) and failure.status in (400, 413)
            outcome = BatchFailed(str(failure), is_rejected, jitter=random.uniform(0.5, 1))
        finally:
            emit(outcome)

    def _send_batch(self, board: Board, order: Send) -> BatchDelivered:
        levels = {}
        reports: list[object] = []
        for report, consent, is_on_board in order.sessions:
            level = levels[report.session_id] = sharing.level_of(consent)
            if level != OFF:
                reports.append(sharing.public(report._replace(share=level), level))
            elif is_on_board:
                reports.append(sharing.public(Report(report.session_id, OFF, ended=True), OFF))
        if not (reports or order.take_back or order.posts):
            return BatchDelivered(None, levels)

        roll_call = None
        if order.roll_call is not None:
            consents = order.roll_call.items()
            roll_call = [key for key, consent in consents if sharing.level_of(consent) != OFF]
        self._batches += 1
        batch = Batch(
            relay=self._run,
            seq=self._batches,
            home=self._home,
            version=__version__,
            machine=order.machine,
            sessions=reports,
            roll_call=roll_call,
            take_back=order.take_back or None,
        )
        answer = board.call("POST", "/events", batch._asdict(), TIMEOUT)
        try:
            return BatchDelivered(typed.decode(Receipt, answer), levels)
        except typed.Malformed:
            raise Failure(f"{board.url} does not answer as a board does") from None


def _deliver(board: Board, post: QueuedPost) -> bool:
    """False if it will never be taken. Raises if it may be, later."""
    request = post.request
    if sharing.any_is_off(post.consents):
        log.warning("dropped a post for %s: its repo is off the board, or gone", request.session_id)
        return False
    try:
        answer = board.call("POST", request.route, request.body, TIMEOUT)
    except Refused as refusal:
        log.warning("the board refused a post for %s: %s", request.session_id, refusal)
        return False
    if "session_id" not in answer:
        raise Failure(f"{board.url} does not answer as a board does")
    return True
