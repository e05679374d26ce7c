"""What the relay answers to the `standup` command."""

from __future__ import annotations

import os
from collections.abc import Mapping

from standup_client import __version__, config
from standup_client.git.checkout import find_checkout
from standup_client.relay.intake import Intake
from standup_client.relay.layer import Verb
from standup_client.relay.sender import Sender
from standup_client.relay.state import State
from standup_client.relay.watcher import Watcher
from standup_client.shapes import Fields

Answer = Mapping[str, object]


def verbs(
    name: str, state: State, sender: Sender, intake: Intake, watcher: Watcher
) -> dict[str, Verb]:
    def status(_: Fields) -> Answer:
        with state.lock:
            return {
                "pid": os.getpid(),
                "version": __version__,
                "board": state.config.url,
                "problem": state.config_problem or sender.problem or None,
                "log": os.path.abspath(f"{name}.log"),
                "following": watcher.is_following,
                "unsent": len(state.unsent),
                "sessions": [
                    {key: getattr(session, key) for key in ("session_id", "agent", "pid", "state")}
                    for session in sorted(state.live(), key=lambda session: -session.active_at)
                ],
            }

    def stop(_: Fields) -> Answer:
        state.stopping.set()
        return {"pid": os.getpid()}

    def follow(request: Fields) -> Answer:
        share = config.share_level(request.text("share"))
        watcher.follow(request.text("folder"), share, request.text("board"))
        return status(request)

    def moved(request: Fields) -> Answer:
        """A verb was run in a worktree, which says more than the folder that hooks report."""
        checkout = find_checkout(request.text("path"))
        with state.lock:
            if session := state.sessions.get(request.text("session_id")):
                intake.move(session, checkout)
        return {}

    def written(request: Fields) -> Answer:
        with state.lock:
            session = state.sessions.get(request.text("session_id"))
            return {"paths": list(session.edited.get(request.text("root"), ())) if session else []}

    return {verb.__name__: verb for verb in (status, stop, follow, moved, written)}
