"""The board's stream as typed events, kept up through every outage."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator
from typing import NamedTuple, Union

from standup_client.api.board import Board, Json, with_repo
from standup_client.api.records import read
from standup_client.api.rows import FIRST_RELEASE, Row
from standup_client.base.errors import Away, Refused
from standup_client.base.typed import Line

MAX_BACKOFF = 5.0


class Counts(NamedTuple):
    needs_you: int = 0
    your_turn: int = 0
    working: int = 0
    waiting: int = 0
    idle: int = 0
    offline: int = 0
    parked: int = 0
    done: int = 0
    overlaps: int = 0


class Alert(NamedTuple):
    """Something other than a session that waits on a person."""

    id: str
    repo: Line = ""
    title: Line = ""
    waiting_for: Line = ""
    since: float = 0
    words: str = ""


class AlertGone(NamedTuple):
    id: str


class RowGone(NamedTuple):
    owner: Line
    session_id: Line


class Ping(NamedTuple):
    now: float


class BoardSnapshot(NamedTuple):
    now: float = 0
    owner: Line = ""
    team: bool = False
    version: Line = FIRST_RELEASE
    counts: Counts = Counts()
    alerts: tuple[Alert, ...] = ()
    # They are rows, which `rows` reads.
    sessions: tuple[object, ...] = ()

    def rows(self) -> list[Row]:
        return [read(Row, row) for row in self.sessions]


class Disconnected(NamedTuple):
    """The stream has broken, and is being opened again."""


StreamEvent = Union[BoardSnapshot, Row, RowGone, Alert, AlertGone, Counts, Ping, Disconnected]

EVENTS: dict[str, type[StreamEvent]] = {
    "snapshot": BoardSnapshot,
    "session": Row,
    "gone": RowGone,
    "alert": Alert,
    "alert_gone": AlertGone,
    "counts": Counts,
    "ping": Ping,
}


def follow(board: Board, repo: str | None) -> Iterator[StreamEvent]:
    """The events that this client knows. Only a refused token or a malformed event ends it."""
    for name, data in listen(board, with_repo("/stream", repo)):
        if name == "away":
            yield Disconnected()
        elif name in EVENTS:
            yield read(EVENTS[name], data)


def listen(board: Board, path: str) -> Iterator[tuple[str, Json]]:
    """Any stream's own events, and `away` when it breaks. Only a refused token ends it."""
    failures = 0
    while True:
        try:
            for event in board.stream(path):
                failures = 0
                yield event
        except (Away, Refused):
            yield "away", {}
        failures += 1
        time.sleep(min(0.25 * 2 ** min(failures, 8), MAX_BACKOFF) * random.uniform(0.5, 1))
