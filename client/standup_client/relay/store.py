"""The relay's sessions on disk, for the next relay to pick up."""

from __future__ import annotations

import json
import threading

from standup_client.files import write_atomically
from standup_client.relay.session import Session
from standup_client.relay.state import State, log
from standup_client.shapes import Fields


class Store:
    def __init__(self, state: State, path: str) -> None:
        self._state = state
        self._path = path
        self._writing = threading.Lock()
        self._saved: set[str] = set()

    def save(self) -> None:
        state = self._state
        with self._writing:
            with state.lock:
                state.unsaved, names = False, set(state.sessions)
                tables = {
                    "sessions": state.sessions.values(),
                    "departed": [*state.departed.values()][-50:],
                }
                data = json.dumps({name: list(map(vars, table)) for name, table in tables.items()})
            try:
                write_atomically(self._path, data.encode(), 0o600)
            except OSError as error:
                log.warning("cannot save the sessions: %s", error)
            self._saved = names

    def secure(self, session_ids: list[str]) -> None:
        """Before the board hears of a session. Were this relay to die, none would end its row."""
        if not self._saved.issuperset(session_ids):
            self.save()

    def load(self) -> None:
        state, saved = self._state, Fields.read(self._path)
        for name, table in (("sessions", state.sessions), ("departed", state.departed)):
            for fields in saved.children(name):
                try:
                    session = Session.restore(dict(fields.raw))
                except (TypeError, AttributeError):
                    log.warning("skipped a saved session that this release cannot read")
                else:
                    table[session.session_id] = session
        state.unsent.update(dict.fromkeys(state.sessions, True))
