"""The relay sends state, not a log. Retry, catch-up and heartbeat all send what is unsent."""

from __future__ import annotations

from standup_client import __version__
from standup_client.base.versions import mismatch
from standup_client.relay.core import parking, posts, reports
from standup_client.relay.core.effects import Log, Outbound, Send
from standup_client.relay.core.events import BatchDelivered, BatchFailed
from standup_client.relay.core.session import Session
from standup_client.relay.core.state import InFlight, State
from standup_client.relay.protocol import Receipt, Report
from standup_client.sharing import OFF

HEARTBEAT = 15.0
# Changes that nobody waits for are gathered for this long, so that a burst is one request.
GATHER = 0.03
MAX_PAUSE = 4.0
MAX_BATCH = 100
# Of the texts that can be many. A request may have a mebibyte, and a character four bytes.
MAX_BATCH_CHARACTERS = 200_000


def send_if_due(state: State) -> None:
    outgoing = state.outgoing
    if not state.is_within(HEARTBEAT, outgoing.heartbeat_at):
        vouch(state)
    if outgoing.in_flight is not None or not all(state.settings.login):
        return
    if state.is_within(outgoing.pause, outgoing.failed_at):
        return
    sessions = [state.sessions[session_id] for session_id in outgoing.unsent]
    ready = [session for session in sessions if reports.is_ready(state, session)]
    if not (ready or outgoing.take_back or posts.waiting(state)):
        outgoing.gathering_since = None
        return
    if outgoing.gathering_since is None:
        outgoing.gathering_since = state.now
    is_awaited = any(state.mailboxes[session.session_id].has_question for session in ready)
    if is_awaited or not state.is_within(GATHER, outgoing.gathering_since):
        _send(state, ready)


def deadlines(state: State) -> list[float]:
    """When `send_if_due` must be asked again, if that is before the next poll."""
    outgoing = state.outgoing
    if state.is_within(outgoing.pause, outgoing.failed_at):
        return [outgoing.failed_at + outgoing.pause]
    return [] if outgoing.gathering_since is None else [outgoing.gathering_since + GATHER]


def vouch(state: State) -> None:
    """Without a process there is nothing to vouch for, and the row is left to its TTL."""
    outgoing = state.outgoing
    outgoing.heartbeat_at = state.now
    outgoing.wants_roll_call = True
    posts.drop_expired(state)
    for session in state.live():
        if session.foremost.pid:
            outgoing.unsent[session.session_id] = True


def delivered(state: State, event: BatchDelivered) -> None:
    outgoing = state.outgoing
    sent = _land(state)
    if sent is None:
        return
    if event.receipt:
        _hear_from_board(state, event.receipt, sent)
    if outgoing.take_back and outgoing.take_back == outgoing.sent_take_back:
        outgoing.take_back = ""
        state.must_save = True
    for each in sent:
        _note_level(state, each.session, event.levels[each.session.session_id])
        _settle(state, each, event.receipt or Receipt(()))
    if not outgoing.unsent:
        outgoing.sends_singly = False


def failed(state: State, event: BatchFailed) -> None:
    outgoing = state.outgoing
    sent = _land(state)
    if sent is None:
        return
    outgoing.wants_roll_call = True
    if event.is_rejected and len(sent) == 1:
        state.effects.append(Log(f"the board rejected a session: {event.problem}"))
        _settle(state, sent[0], Receipt(()))
        return
    outgoing.sends_singly = outgoing.sends_singly or event.is_rejected
    if event.problem != outgoing.problem:
        state.effects.append(Log(event.problem))
    outgoing.problem = event.problem
    outgoing.failures += 1
    outgoing.failed_at = state.now
    outgoing.pause = min(0.25 * 2 ** min(outgoing.failures, 8), MAX_PAUSE) * event.jitter
    _send_again(state, sent)


def _send(state: State, ready: list[Session]) -> None:
    outgoing = state.outgoing
    outgoing.in_flight = []
    sessions: list[Outbound] = []
    size = 0
    for session in ready[: 1 if outgoing.sends_singly else MAX_BATCH]:
        report = reports.report(state, session, with_files=outgoing.unsent[session.session_id])
        size += _size_of(report)
        if sessions and size > MAX_BATCH_CHARACTERS:
            break
        del outgoing.unsent[session.session_id]
        sessions.append(Outbound(report, session.consent, session.is_on_board))
        question = state.mailboxes[session.session_id].asked if report.question else 0
        outgoing.in_flight.append(InFlight(session, question, session.parking, bool(report.ended)))

    roll_call = None
    if outgoing.wants_roll_call:
        roll_call = {each.session_id: each.consent for each in state.live()}
    outgoing.wants_roll_call = False
    outgoing.gathering_since = None
    outgoing.sent_at = state.now
    outgoing.sent_take_back = outgoing.take_back
    login, machine = state.settings.login, state.settings.machine
    state.effects.append(
        Send(login, machine, posts.waiting(state), sessions, roll_call, outgoing.take_back)
    )


def _size_of(report: Report) -> int:
    paths = [*(report.files or ()), *(report.edited or ())]
    paths += [worktree.path for worktree in report.worktrees or ()]
    others = len(report.subagents or ()) + len(report.worktrees or ())
    if report.question:
        paths += [touch.path for touch in report.question.touches]
        paths += report.question.told
    return 500 + sum(len(path) + 10 for path in paths) + 200 * others


def _land(state: State) -> list[InFlight] | None:
    """Takes the batch out of flight. None if it went to a board that the machine has since left."""
    outgoing = state.outgoing
    sent = outgoing.in_flight or []
    outgoing.in_flight = None
    if outgoing.is_overtaken:
        outgoing.is_overtaken = False
        _send_again(state, sent)
        return None
    return sent


def _send_again(state: State, sent: list[InFlight]) -> None:
    for each in sent:
        if each.session.session_id in state.sessions:
            state.outgoing.unsent[each.session.session_id] = True


def _hear_from_board(state: State, receipt: Receipt, sent: list[InFlight]) -> None:
    outgoing = state.outgoing
    if outgoing.problem:
        state.effects.append(Log("the board is back"))
        # It may have come back with an empty database.
        others = state.sessions.keys() - {each.session.session_id for each in sent}
        outgoing.unsent.update(dict.fromkeys(others, True))
    outgoing.problem = ""
    outgoing.failures = 0
    outgoing.pause = 0
    if receipt.version != outgoing.board_version:
        outgoing.board_version = receipt.version
        if advice := mismatch(__version__, receipt.version):
            state.effects.append(Log(advice))
    for notice in receipt.notices:
        if reader := state.sessions.get(notice.session_id):
            reader.was_told(notice.marks)
            state.mailboxes[reader.session_id].deliver(notice.agent_id, notice.text)
            state.unsaved.add(reader.session_id)
    for session_id, reason in (receipt.refused or {}).items():
        state.effects.append(Log(f"the board refused {session_id}: {reason}"))


def _note_level(state: State, session: Session, level: str) -> None:
    session.is_on_board = level != OFF
    if level != session.level:
        session.level = level
        state.touched.add(session.session_id)
        state.unsaved.add(session.session_id)


def _settle(state: State, sent: InFlight, receipt: Receipt) -> None:
    """Whatever was said of the session in that batch need not be said again."""
    session, session_id = sent.session, sent.session.session_id
    if sent.parking and sent.parking.handoff and session_id in receipt.parked:
        parking.board_has_parked(state, session, sent.parking.snapshot)
    if state.sessions.get(session_id) is not session:
        return
    if sent.question:
        is_alone = session_id in receipt.alone or session.level == OFF
        state.mailboxes[session_id].settle(sent.question, is_alone)
    if sent.parking and session.parking == sent.parking:
        session.parking = None
        state.unsaved.add(session_id)
    if sent.is_goodbye:
        state.forget(session)
