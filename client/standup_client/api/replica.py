"""A copy of the board, which its stream keeps current."""

from __future__ import annotations

import time
from typing import NamedTuple

from standup_client import __version__
from standup_client.api import feed
from standup_client.api.rows import Key, Row


class RowChange(NamedTuple):
    before: Row | None
    after: Row | None


class Replica:
    def __init__(self) -> None:
        self.rows: dict[Key, Row] = {}
        self.alerts: dict[str, feed.Alert] = {}
        self.counts = feed.Counts()
        self.owner = ""
        self.team = False
        self.version = __version__
        # None until the first answer or failure.
        self.live: bool | None = None
        self._skew = 0.0

    def now(self) -> float:
        """The time by the board's clock."""
        return time.time() + self._skew

    def apply(self, event: feed.StreamEvent) -> list[RowChange]:
        """Takes in an event, and returns each row that it touched."""
        if isinstance(event, Row):
            before = self.rows.get(event.key)
            self.rows[event.key] = event
            return [RowChange(before, event)]
        if isinstance(event, feed.RowGone):
            before = self.rows.pop((event.owner, event.session_id), None)
            return [RowChange(before, None)] if before else []
        if isinstance(event, feed.BoardSnapshot):
            return self._start_again(event)
        if isinstance(event, feed.Alert):
            self.alerts[event.id] = event
        elif isinstance(event, feed.AlertGone):
            self.alerts.pop(event.id, None)
        elif isinstance(event, feed.Counts):
            self.counts = event
        elif isinstance(event, feed.Ping):
            self._skew = event.now - time.time()
        else:
            self.live = False
        return []

    def _start_again(self, snapshot: feed.BoardSnapshot) -> list[RowChange]:
        self.live = True
        self.owner = snapshot.owner
        self.team = snapshot.team
        self.version = snapshot.version
        self.counts = snapshot.counts
        self.alerts = {alert.id: alert for alert in snapshot.alerts}
        self._skew = snapshot.now - time.time()
        before = self.rows
        self.rows = {row.key: row for row in snapshot.rows()}
        return [RowChange(before.get(key), self.rows.get(key)) for key in before | self.rows]
