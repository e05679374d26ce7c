"""Posting what must not be lost: to the board, or while that is away, to the relay's queue."""

from __future__ import annotations

from standup_client.agents import shells
from standup_client.api.board import Board, Json
from standup_client.base.errors import Away
from standup_client.commands.running import warn
from standup_client.commands.speaker import Speaker
from standup_client.git.checkout import enclosing_checkout
from standup_client.git.snapshot import Snapshot
from standup_client.relay import control, requests


def post_or_queue(
    board: Board, me: Speaker, route: str, body: dict[str, object], snapshot: Snapshot | None = None
) -> Json | None:
    """Returns the board's answer, or None if the relay will deliver the post later.

    The relay also pushes the `snapshot`, if there is one, once the board has taken the post.
    """
    checkout = enclosing_checkout(me.place.path)
    repo = checkout.common_dir if checkout else ""
    session_id = me.parent_id or me.session_id
    request = requests.Enqueue(session_id, me.place.path, route, body, repo, snapshot)
    # A later post must not overtake the ones that wait.
    if me.backlog and _enqueue(request):
        warn("earlier posts still wait for the board, so the relay will deliver this after them")
        return None
    try:
        return board.call("POST", route, body)
    except Away:
        if not _enqueue(request):
            raise
    warn(f"the board at {board.url} is away, so the relay will deliver this when it is back")
    return None


def _enqueue(request: requests.Enqueue) -> bool:
    # A relay that was started in a sandbox would end with it, and could not reach the board.
    backlog = control.ask(request, requests.Backlog, start=not shells.is_sandboxed())
    return backlog is not None and not backlog.is_full
