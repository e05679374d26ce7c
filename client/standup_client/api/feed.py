"""The board's stream, kept up through every outage, and the rows that it has told of."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator
from typing import NamedTuple

from standup_client.api.board import Board, with_repo
from standup_client.api.rows import Key, Row
from standup_client.base.errors import Away, Refused
from standup_client.base.loose import Fields
from standup_client.base.text import plain

MAX_BACKOFF = 5.0

News = tuple[str, Fields]


class Alert(NamedTuple):
    """Something that waits on a person."""

    repo: str
    title: str
    waiting_for: str
    since: float

    @classmethod
    def read(cls, fields: Fields) -> Alert:
        repo, title, waiting_for = (plain(fields.text(name)) for name in cls._fields[:3])
        return cls(repo, title, waiting_for, fields.number("since"))


def follow(board: Board, repo: str | None) -> Iterator[News]:
    return listen(board, with_repo("/stream", repo))


def listen(board: Board, path: str) -> Iterator[News]:
    """The stream's own events, and `away` when it breaks. Only a refused token ends it."""
    failures = 0
    while True:
        try:
            for event, data in board.stream(path):
                failures = 0
                yield event, Fields(data)
        except (Away, Refused) as failure:
            yield "away", Fields({"error": str(failure)})
        failures += 1
        time.sleep(min(0.25 * 2 ** min(failures, 8), MAX_BACKOFF) * random.uniform(0.5, 1))


class Model:
    def __init__(self) -> None:
        self.rows: dict[Key, Row] = {}
        self.alerts: dict[str, Alert] = {}
        self.owner = ""
        self.team = False
        # None until the first answer or failure.
        self.live: bool | None = None
        self._skew = 0.0

    def now(self) -> float:
        """By the board's clock."""
        return time.time() + self._skew

    def needs_me(self, row: Row) -> bool:
        return row.state == "needs_you" and row.owner == self.owner

    def apply(self, event: str, data: Fields) -> list[tuple[Row | None, Row | None]]:
        """Returns each row that the event touched, as it was and as it is."""
        if event in ("snapshot", "ping"):
            self._skew = data.number("now") - time.time()
        changes: dict[Key, Row | None] = {}
        if event == "away":
            self.live = False
        elif event == "snapshot":
            self.live, self.owner, self.team = True, plain(data.text("owner")), data.flag("team")
            self.alerts = {alert.text("id"): Alert.read(alert) for alert in data.children("alerts")}
            changes = dict.fromkeys(self.rows)
            changes.update((row.key, row) for row in map(Row, data.children("sessions")))
        elif event == "alert":
            self.alerts[data.text("id")] = Alert.read(data)
        elif event == "alert_gone":
            self.alerts.pop(data.text("id"), None)
        elif event in ("session", "gone"):
            row = Row(data)
            changes = {row.key: row if event == "session" else None}
        pairs = [(self.rows.get(key), row) for key, row in changes.items()]
        for key, after in changes.items():
            if after:
                self.rows[key] = after
            else:
                self.rows.pop(key, None)
        return [pair for pair in pairs if any(pair)]
