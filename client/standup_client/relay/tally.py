"""The counts for `standup statusline`, kept current from the stream while anyone asks."""

from __future__ import annotations

import threading
import time

from standup_client.api import Board, encode
from standup_client.errors import Failure
from standup_client.relay.layer import Layer, Verb
from standup_client.relay.sender import PATIENCE
from standup_client.relay.state import State
from standup_client.shapes import Fields
from standup_client.watch.feed import Model, follow
from standup_client.watch.summary import counts, phrases

WANTED_FOR = 300.0


class Tally(Layer):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._lock = threading.Lock()
        self._model = Model()
        self._asked = threading.Event()
        self._asked_at = -WANTED_FOR
        self._heard = threading.Event()

    def verbs(self) -> dict[str, Verb]:
        return {"statusline": self._statusline}

    def is_busy(self) -> bool:
        return time.monotonic() - self._asked_at < WANTED_FOR

    def run(self) -> None:
        while not self.state.stopping.is_set():
            if self._asked.wait(0.5):
                self._follow()
                self._asked.clear()

    def _follow(self) -> None:
        login = self.state.config[:2]
        try:
            with Board(*login) as board:
                for news in follow(board, None):
                    with self._lock:
                        self._model.apply(*news)
                    self._heard.set()
                    if not self.is_busy() or login != self.state.config[:2]:
                        break
            self._heard.clear()
        except Failure:
            self._heard.set()
        self._model = Model()

    def _statusline(self, request: Fields) -> bytes:
        self._asked_at = time.monotonic()
        self._asked.set()
        if not self._heard.wait(PATIENCE):
            self._heard.set()  # A board that hangs is waited for only once.
        with self._lock:
            live, tally = bool(self._model.live), counts(self._model)
        if request.text("form") == "json":
            return encode({"live": live, **(tally if live else {})})
        line = "  ".join(text for text, _ in phrases(tally)) or "standup: all quiet"
        return (line if live else "standup: not live").encode()
