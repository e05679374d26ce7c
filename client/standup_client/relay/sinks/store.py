"""The relay's state on disk, for the next relay to pick up."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from standup_client.base import system, typed
from standup_client.base.config import SUMMARY
from standup_client.base.files import write_atomically
from standup_client.base.loose import Fields
from standup_client.relay.core.effects import PushSnapshot, QueuedPost
from standup_client.relay.core.events import Login
from standup_client.relay.core.session import Session
from standup_client.relay.core.state import Departure, Lease, State
from standup_client.relay.threads import log
from standup_client.sharing import is_stricter

MAX_DEPARTURES = 50

T = TypeVar("T")


class Saved(NamedTuple):
    """All but the sessions, which are read one by one so that a damaged one costs no other."""

    boot_id: str = ""
    # The board and the level at the time. The token stays in the settings file.
    board: str = ""
    share: str = SUMMARY
    take_back: str = ""
    departed: dict[str, Departure] | None = None
    leases: tuple[Lease, ...] = ()
    posts: tuple[QueuedPost, ...] = ()
    carries: tuple[PushSnapshot, ...] = ()


class Store:
    def __init__(self, path: str) -> None:
        self._path = path
        self._boot_id = system.boot_id()
        # A session is encoded again only when it has changed.
        self._encoded: dict[str, str] = {}

    def save(self, state: State, changed_sessions: Iterable[str]) -> None:
        for session_id in changed_sessions:
            self._encoded.pop(session_id, None)
        for session_id in state.sessions.keys() - self._encoded.keys():
            self._encoded[session_id] = _encoded(state.sessions[session_id])
        rest = Saved(
            self._boot_id,
            state.settings.login.url,
            state.settings.share,
            state.outgoing.take_back,
            dict(list(state.departed.items())[-MAX_DEPARTURES:]),
            tuple(state.leases),
            tuple(state.outgoing.posts),
            tuple(state.carries.values()),
        )
        sessions = ",".join(self._encoded.values())
        text = f'{{"sessions":[{sessions}],"rest":{json.dumps(typed.encode(rest))}}}'
        try:
            write_atomically(self._path, text.encode(), 0o600)
        except OSError as error:
            log.warning("cannot save the sessions: %s", error)

    def load(self, now: float) -> State:
        """The state that the last relay left, before this one has read its settings."""
        file = Fields.read(self._path)
        saved = next(_decoded(Saved, [file.child("rest")]), Saved())
        state = State(departed=saved.departed or {}, leases=list(saved.leases))
        state.settings = state.settings._replace(login=Login(saved.board), share=saved.share)
        state.outgoing.take_back = saved.take_back
        state.outgoing.posts = list(saved.posts)
        state.carries = {carry.session_id: carry for carry in saved.carries}
        for session in _decoded(Session, file.children("sessions")):
            # After a reboot, a pid and a start time can both be another process's.
            if saved.boot_id != self._boot_id and session.foremost.pid and not session.ending:
                session.end(now, crashed=True)
            state.sessions[session.session_id] = session
        return state


def _encoded(session: Session) -> str:
    if is_stricter(session.level, SUMMARY):
        session = session.without_words()
    return json.dumps(typed.encode(session))


def _decoded(record: type[T], saved: list[Fields]) -> Iterator[T]:
    for fields in saved:
        try:
            yield typed.decode(record, fields.raw)
        except typed.Malformed as problem:
            log.warning("skipped a saved %s that cannot be read: %s", record.__name__, problem)
