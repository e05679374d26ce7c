"""Verbs' posts that wait for the board. They are delivered in order, and before any report."""

from __future__ import annotations

from standup_client.api.board import session_path
from standup_client.git.snapshot import Snapshot
from standup_client.relay.core.effects import PushSnapshot, QueuedPost
from standup_client.relay.core.events import Login, PostDelivered
from standup_client.relay.core.state import State
from standup_client.relay.requests import Backlog, Enqueue
from standup_client.sharing import Consent

MAX_POSTS = 1000
# By then, the board would have let even parked work expire.
KEEP_FOR = 7 * 24 * 3600


def waiting(state: State) -> list[QueuedPost]:
    """Those for the board that the machine is logged in to."""
    return [post for post in state.outgoing.posts if post.board == state.settings.login.url]


def enqueue(state: State, request: Enqueue) -> Backlog:
    outgoing = state.outgoing
    drop_expired(state)
    if len(outgoing.posts) >= MAX_POSTS:
        return Backlog(len(outgoing.posts), is_full=True)
    session = state.sessions.get(request.session_id)
    if session and session.turn.mark:
        # Or the board, which has missed this turn's prompt, would take it for a later one.
        request = request._replace(body={**request.body, "turn": session.turn.mark})
    post_id = f"{state.now:.6f}-{len(outgoing.posts)}"
    consents = (_source_of(request), *consents_of(state, request.session_id))
    outgoing.posts.append(
        QueuedPost(post_id, state.settings.login.url, state.now, request, consents)
    )
    state.must_save = True
    return Backlog(len(waiting(state)))


def delivered(state: State, event: PostDelivered) -> None:
    outgoing = state.outgoing
    post = next((post for post in outgoing.posts if post.post_id == event.post_id), None)
    if post is None:
        return
    outgoing.posts.remove(post)
    state.must_save = True
    request = post.request
    if event.is_accepted and request.route == session_path(request.session_id, "park"):
        carry(state, request.session_id, _source_of(request), request.snapshot, post.board)


def carry(
    state: State, session_id: str, source: Consent, snapshot: Snapshot | None, board: str
) -> None:
    """Notes what to push for work that the board has parked, in place of any earlier snapshot."""
    state.carries.pop(session_id, None)
    if snapshot:
        order = PushSnapshot(session_id, source, snapshot, Login(board), state.now)
        state.carries[session_id] = order
    state.must_save = True


def consents_of(state: State, session_id: str) -> tuple[Consent, ...]:
    """That of the session, or of the parent of a subagent `parent:label`, if the relay knows it."""
    session = state.sessions.get(session_id) or state.sessions.get(session_id.partition(":")[0])
    return (session.consent,) if session else ()


def drop_expired(state: State) -> None:
    outgoing = state.outgoing
    outgoing.posts = [post for post in outgoing.posts if state.now - post.queued_at < KEEP_FOR]
    for order in list(state.carries.values()):
        if state.now - order.parked_at >= KEEP_FOR:
            del state.carries[order.session_id]


def _source_of(request: Enqueue) -> Consent:
    return Consent(request.root, repo=request.repo)
