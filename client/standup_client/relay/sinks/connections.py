"""Connections to the board that are kept open: a TLS handshake could use up an agent's patience."""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Iterator

from standup_client.api.board import Board
from standup_client.relay.core.events import Login


class Connections:
    def __init__(self) -> None:
        self._idle: deque[tuple[Login, Board]] = deque()

    @contextlib.contextmanager
    def to(self, login: Login) -> Iterator[Board]:
        """Lends a connection that no other thread is using."""
        try:
            used_for, board = self._idle.pop()
        except IndexError:
            used_for, board = login, Board(*login)
        if used_for != login:
            board.close()
            board = Board(*login)
        try:
            yield board
        finally:
            self._idle.append((login, board))

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()
