"""The relay's sessions on disk, for the next relay to pick up."""

from __future__ import annotations

import json

from standup_client.files import write_atomically
from standup_client.relay.session import Session
from standup_client.relay.state import State, log
from standup_client.shapes import Fields


def save(state: State, path: str) -> None:
    with state.lock:
        state.unsaved = False
        departed = list(state.departed.values())[-50:]
        data = json.dumps(
            {
                "sessions": [vars(session) for session in state.sessions.values()],
                "departed": [vars(session) for session in departed],
            }
        )
    try:
        write_atomically(path, data.encode(), 0o600)
    except OSError as error:
        log.warning("cannot save the sessions: %s", error)


def load(state: State, path: str) -> None:
    saved = Fields.read(path)
    for name, table in (("sessions", state.sessions), ("departed", state.departed)):
        for fields in saved.children(name):
            try:
                session = Session.restore(dict(fields.raw))
            except (TypeError, AttributeError):
                log.warning("skipped a saved session that this release cannot read")
            else:
                table[session.session_id] = session
    state.unsent.update(dict.fromkeys(state.sessions, True))
