"""What the relay answers to the `standup` command."""

from __future__ import annotations

from standup_client import __version__
from standup_client.relay import requests
from standup_client.relay.core import posts
from standup_client.relay.core.effects import AnswerVerb, Leave
from standup_client.relay.core.events import VerbCalled
from standup_client.relay.core.state import Lease, State

LEASE_POLLS = 30


def answer(state: State, call: VerbCalled) -> None:
    request = call.request
    reply: object
    if isinstance(request, requests.Moved):
        _move(state, request.session_id, call)
        reply = requests.Backlog(len(posts.waiting(state)))
    elif isinstance(request, requests.Enqueue):
        reply = posts.enqueue(state, request)
    elif isinstance(request, requests.Sharing):
        reply = requests.Consents(posts.consents_of(state, request.session_id))
    elif isinstance(request, requests.Written):
        session = state.sessions.get(request.session_id)
        reply = requests.Paths(tuple(session.where.edited.get(request.root, ())) if session else ())
    else:
        if isinstance(request, requests.Follow):
            _follow(state, request)
        reply = _status(state)
    state.effects.append(AnswerVerb(call.reply, reply))
    if isinstance(request, requests.Stop):
        state.effects.append(Leave())


def _move(state: State, session_id: str, call: VerbCalled) -> None:
    session = state.sessions.get(session_id)
    if session is None:
        return
    root = session.where.root
    session.where.move_to(call.checkout)
    if session.where.root != root:
        state.changed(session, files=True)


def _follow(state: State, request: requests.Follow) -> None:
    """Nobody wired these sessions, so only the board that they were asked for may hear of them."""
    if request.board != state.settings.login.url:
        return
    leases = {lease.folder: lease for lease in state.leases}
    for agent, folder in request.folders.items():
        known = leases.get(folder)
        since = known.since if known and known.share == request.share else state.now
        leases[folder] = Lease(agent, folder, request.share, since, LEASE_POLLS)
    state.leases = list(leases.values())


def _status(state: State) -> requests.RelayStatus:
    latest_first = sorted(state.live(), key=lambda session: -session.active_at)
    sessions = [
        requests.SessionStatus(session.session_id, session.agent, progress.pid, progress.state)
        for session in latest_first
        for progress in session.processes
    ]
    return requests.RelayStatus(
        pid=state.identity.pid,
        version=__version__,
        board=state.settings.login.url,
        board_version=state.outgoing.board_version,
        problem=state.settings.problem or state.outgoing.problem or None,
        log=state.identity.log,
        following=bool(state.leases),
        unsent=len(state.outgoing.unsent) + len(posts.waiting(state)),
        sessions=tuple(sessions),
    )
