"""The counts for `standup statusline`, kept current from the board's stream while anyone asks."""

from __future__ import annotations

import threading
import time

from standup_client.api.board import Board, encode
from standup_client.api.feed import BoardSnapshot, Counts, Disconnected, StreamEvent, follow
from standup_client.api.rows import FIRST_RELEASE
from standup_client.base import config
from standup_client.base.errors import Failure
from standup_client.relay.core.replies import PATIENCE
from standup_client.relay.threads import spawn
from standup_client.watch.summary import phrases

WANTED_FOR = 300.0


class Statusline:
    """It shares nothing with the relay's state, and is here only to keep one stream open."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # None while the board is not heard.
        self._counts: Counts | None = None
        self._follower: threading.Thread | None = None
        self._asked_at = -WANTED_FOR
        self._has_heard = threading.Event()

    @property
    def is_wanted(self) -> bool:
        return time.monotonic() - self._asked_at < WANTED_FOR

    def answer(self, request: bytes) -> bytes:
        with self._lock:
            self._asked_at = time.monotonic()
            if self._follower is None or not self._follower.is_alive():
                self._follower = spawn(self._follow)
        if not self._has_heard.wait(PATIENCE):
            self._has_heard.set()  # A board that hangs is waited for only once.
        counts = self._counts
        if b"json" in request:
            return encode({"live": True, **counts._asdict()} if counts else {"live": False})
        if counts is None:
            return b"standup: not live"
        line = "  ".join(text for text, _ in phrases(counts))
        return (line or "standup: all quiet").encode()

    def _follow(self) -> None:
        try:
            settings = config.require()
            with Board(settings.url, settings.token) as board:
                for event in follow(board, None):
                    self._hear(event)
                    self._has_heard.set()
                    if not self.is_wanted or config.load() != settings:
                        break
            self._has_heard.clear()
        except Failure:
            self._has_heard.set()
        self._counts = None

    def _hear(self, event: StreamEvent) -> None:
        if isinstance(event, BoardSnapshot):
            # A board of the first release does not count, and "all quiet" would be untrue.
            self._counts = None if event.version == FIRST_RELEASE else event.counts
        elif isinstance(event, Counts):
            self._counts = event
        elif isinstance(event, Disconnected):
            self._counts = None
