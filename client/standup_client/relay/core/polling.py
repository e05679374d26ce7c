"""What no hook tells: a killed process, an approval, Esc, and sessions that have no hooks."""

from __future__ import annotations

from standup_client.agents.events import Watched
from standup_client.relay.core import worktrees
from standup_client.relay.core.effects import Poll, ProcessToPoll
from standup_client.relay.core.events import Discovered, OwnSettings, PollEnded, ProcessPolled
from standup_client.relay.core.progress import Progress
from standup_client.relay.core.session import Origin, Session
from standup_client.relay.core.state import State
from standup_client.relay.core.whereabouts import Whereabouts

POLL_EVERY = 0.5
# What is sent always looks its level up afresh. This is how soon a change takes the rest back.
LEVELS_EVERY_POLLS = 6
# With no process to watch, a session that is this quiet is left to the board's TTL.
FORGET_AFTER = 30 * 60
# A goodbye that the board has not taken by now is one that its TTL has made needless.
GIVE_UP_AFTER = 12 * 3600
# A process may be seen dead a moment before its last hook is heard.
LAST_WORDS = 0.4


def poll_if_due(state: State) -> None:
    if state.is_polling or state.is_within(POLL_EVERY, state.polled_at):
        return
    state.is_polling = True
    state.polled_at = state.now
    live = state.live()
    looks_up_levels = state.polls % LEVELS_EVERY_POLLS == 0
    poll = Poll(
        processes=[
            _to_poll(session, progress)
            for session in live
            for progress in session.processes
            if progress.pid
        ],
        checkouts={root: facts.checkout for root, facts in state.worktrees.items() if facts.place},
        followed=[(lease.agent, lease.folder) for lease in state.leases],
        known=set(state.sessions),
        consents={each.session_id: each.consent for each in live if looks_up_levels},
    )
    state.effects.append(poll)


def poll_ended(state: State, event: PollEnded) -> None:
    state.is_polling = False
    state.polls += 1
    for polled in event.processes:
        _apply(state, polled)
    for discovered in event.discovered:
        _discover(state, discovered)
    for session_id, level in (event.levels or {}).items():
        session = state.sessions.get(session_id)
        if session and session.level != level:
            state.changed(session, files=True)  # Sending it settles its level.
    state.leases = [
        lease._replace(polls_left=lease.polls_left - 1)
        for lease in state.leases
        if lease.polls_left
    ]
    for session in list(state.sessions.values()):
        _let_go_if_due(state, session)
    worktrees.survey_due(state, event.fingerprints or {})
    state.must_save = state.must_save or bool(state.unsaved)


def _to_poll(session: Session, progress: Progress) -> ProcessToPoll:
    origin = session.origin
    watched = Watched(
        session.session_id, progress.pid, origin.agent_folder, origin.transcript, origin.has_hooks
    )
    return ProcessToPoll(session.agent, watched, progress.started)


def _apply(state: State, polled: ProcessPolled) -> None:
    session = state.sessions.get(polled.session_id)
    progress = session.progress_of(polled.pid) if session else None
    if session is None or session.ending or progress is None:
        return
    if polled.transcript and not session.origin.transcript:
        session.origin = session.origin._replace(transcript=polled.transcript)
        state.changed(session)
    if polled.is_gone:
        progress.gone_since = progress.gone_since or state.now
        if not state.is_within(LAST_WORDS, progress.gone_since):
            session.detach(progress, state.now, crashed=not polled.left_in_order)
            state.changed(session)
        return
    progress.gone_since = 0
    if not polled.events:
        return
    before = _as_shown(session)
    for event in polled.events:
        session.see(progress, event, state.now)
    if _as_shown(session) != before:
        state.changed(session)


def _as_shown(session: Session) -> tuple[object, ...]:
    progress = session.foremost
    return session.shown, progress.waiting_for, progress.activity, list(progress.subagents)


def _discover(state: State, discovered: Discovered) -> None:
    found = discovered.found
    lease = next((lease for lease in state.leases if lease.folder == discovered.agent_folder), None)
    if lease is None or found.session_id in state.sessions:
        return
    # Its files may outlast its goodbye for a moment.
    departure = state.departed.get(found.session_id)
    said_goodbye = departure and departure.had_hooks and departure.pid == found.process.pid
    if departure and said_goodbye and found.at < departure.at + 2:
        return
    in_process = [other for other in state.live() if other.progress_of(found.process.pid)]
    if any(other.origin.has_hooks for other in in_process):
        return
    for earlier in in_process:  # `/clear` gave the process a new id.
        earlier.end(state.now)
        state.changed(earlier)

    origin = Origin(
        has_hooks=False,
        agent_folder=discovered.agent_folder,
        settings=OwnSettings(lease.share),
        settings_since=lease.since,
    )
    where = Whereabouts.starting_in(discovered.folder)
    session = Session(found.session_id, discovered.agent, where, origin)
    session.active_at = min(found.at, state.now)
    session.attach(found.process)
    state.add(session)
    _apply(state, discovered.polled)
    session.settle(session.active_at)


def _let_go_if_due(state: State, session: Session) -> None:
    if session.ending:
        if state.now - session.ending.at > GIVE_UP_AFTER:
            state.forget(session)
    elif not session.origin.has_hooks:
        if not any(lease.folder == session.origin.agent_folder for lease in state.leases):
            session.end(state.now)
            state.changed(session)
    elif not session.processes[0].pid and state.now - session.active_at > FORGET_AFTER:
        state.forget(session)
