"""What the relay's threads share, under one lock that is never held across slow work."""

from __future__ import annotations

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from standup_client import config
from standup_client.errors import Unconfigured
from standup_client.git.checkout import Checkout, Place
from standup_client.relay.mailbox import Mailbox
from standup_client.relay.session import Session

MAX_SESSIONS = 1000

log = logging.getLogger("relay")


@dataclass
class Survey:
    """What git last said of one worktree. `place` is None until it has said anything."""

    checkout: Checkout | None
    place: Place | None = None
    pull_request: dict[str, object] | None = None
    worktrees: list[dict[str, object]] = field(default_factory=list)
    files: dict[str, str] | None = None
    # When the look that found `files` began. An edit after that may be missing from them.
    files_at: float = 0


class State:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.lock = threading.Condition()
        self.sessions: dict[str, Session] = {}
        # Sessions whose end the board has heard, so that a late event revives nothing.
        self.departed: dict[str, Session] = {}
        self.mailboxes: defaultdict[str, Mailbox] = defaultdict(Mailbox)
        self.surveys: dict[str, Survey] = {}
        # Sessions that changed since they were last sent, and whether their files did.
        self.unsent: dict[str, bool] = {}
        self.unsaved = False
        self.stopping = threading.Event()
        self.config = config.Config("", "", config.FACTS, False, config.host_name())
        self.config_problem = ""

    def reload_config(self) -> None:
        try:
            loaded, problem = config.load(), ""
        except Unconfigured as error:
            loaded, problem = self.config._replace(url="", token=""), str(error)
        with self.lock:
            if problem and problem != self.config_problem:
                log.warning("%s", problem)
            self.config_problem = problem
            if loaded.url != self.config.url:
                # Nobody wired these sessions, so a new board must not hear of them unasked.
                for session in [s for s in self.sessions.values() if s.discovered]:
                    self.forget(session)
            if loaded != self.config:
                self.config = loaded
                self.lock.notify_all()

    def live(self) -> list[Session]:
        return [session for session in self.sessions.values() if not session.ended_at]

    def add(self, session: Session) -> None:
        self.departed.pop(session.session_id, None)
        self.sessions[session.session_id] = session
        if len(self.sessions) > MAX_SESSIONS:
            self.forget(min(self.sessions.values(), key=lambda s: (not s.ended_at, s.active_at)))

    def changed(self, session: Session, files: bool = False) -> None:
        self.unsent[session.session_id] = files or self.unsent.get(session.session_id, False)
        self.unsaved = True
        self.lock.notify_all()

    def end(self, session: Session, crashed: bool = False) -> None:
        session.ended_at, session.crashed = self.clock(), crashed and not session.parking
        if session.crashed:
            session.parking = "its process died"
        self.changed(session)

    def forget(self, session: Session) -> None:
        session_id = session.session_id
        for table in (self.sessions, self.mailboxes, self.unsent):
            table.pop(session_id, None)
        self.unsaved = True
        if session.ended_at:
            self.departed[session_id] = Session(
                session_id,
                session.agent,
                "",
                pid=session.pid,
                discovered=session.discovered,
                turn=session.turn,
                ended_at=session.ended_at,
            )
            if len(self.departed) > MAX_SESSIONS:
                del self.departed[next(iter(self.departed))]


def spawn(work: Callable[..., object], *arguments: object) -> threading.Thread:
    def guarded() -> None:
        try:
            work(*arguments)
        except Exception:
            log.exception("%s failed", getattr(work, "__qualname__", work))

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    return thread
