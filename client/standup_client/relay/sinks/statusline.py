"""The counts for `standup statusline`, kept current from the board's stream while anyone asks."""

from __future__ import annotations

import threading
import time

from standup_client.api.board import Board, encode
from standup_client.api.feed import Model, follow
from standup_client.base import config
from standup_client.base.errors import Failure
from standup_client.relay.core.replies import PATIENCE
from standup_client.relay.threads import spawn
from standup_client.watch.summary import counts, phrases

WANTED_FOR = 300.0


class Statusline:
    """It shares nothing with the relay's state, and is here only to keep one stream open."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._model = Model()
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
        with self._lock:
            is_live, tally = bool(self._model.live), counts(self._model)
        if b"json" in request:
            return encode({"live": is_live, **(tally if is_live else {})})
        line = "  ".join(text for text, _ in phrases(tally)) or "standup: all quiet"
        return (line if is_live else "standup: not live").encode()

    def _follow(self) -> None:
        try:
            settings = config.require()
            with Board(settings.url, settings.token) as board:
                for news in follow(board, None):
                    with self._lock:
                        self._model.apply(*news)
                    self._has_heard.set()
                    if not self.is_wanted or config.load() != settings:
                        break
            self._has_heard.clear()
        except Failure:
            self._has_heard.set()
        self._model = Model()
