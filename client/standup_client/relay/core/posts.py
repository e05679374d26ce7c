"""Verbs' posts that wait for the board. They are delivered in order, and before any report."""

from __future__ import annotations

from standup_client.relay.core.effects import PushSnapshot, QueuedPost
from standup_client.relay.core.events import PostDelivered
from standup_client.relay.core.state import State
from standup_client.relay.requests import Backlog, Enqueue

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
    written: tuple[str, ...] = ()
    if session := state.sessions.get(request.session_id):
        written = tuple(session.where.edited.get(request.root, ())) if request.carries else ()
        if session.turn.mark:
            # Or the board, which has missed this turn's prompt, would take it for a later one.
            request = request._replace(body={**request.body, "turn": session.turn.mark})
    post_id = f"{state.now:.6f}-{len(outgoing.posts)}"
    outgoing.posts.append(
        QueuedPost(post_id, state.settings.login.url, state.now, request, written)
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
    if request.carries and event.is_accepted:
        snapshot = PushSnapshot(request.session_id, request.root, post.written)
        state.carries[request.session_id] = snapshot


def drop_expired(state: State) -> None:
    outgoing = state.outgoing
    outgoing.posts = [post for post in outgoing.posts if state.now - post.queued_at < KEEP_FOR]
