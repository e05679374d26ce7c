"""One session's rows in OpenCode's SQLite database, with its subagents', as lines of JSON."""

from __future__ import annotations

import contextlib
import os
from typing import Any
from urllib.parse import quote

from standup_client.base.files import version_of
from standup_client.transcripts.lines import Replaced

ROWS_A_BLOCK = 200
# A row is timed before it is written, so it may appear after one that has a later time.
OVERLAP_MS = 2000
_END_OF_TIME = 2**62

_FAMILY = """
WITH RECURSIVE family(id) AS (
    SELECT :session UNION SELECT session.id FROM session JOIN family ON parent_id = family.id
)
"""
_TIMES = _FAMILY + "SELECT time_updated FROM part WHERE session_id IN family ORDER BY 1"
# What may be large and is never shared stays in the database: tools' output, and files' contents.
_ROWS = (
    _FAMILY
    + """
SELECT CAST(line AS BLOB), time_updated FROM (
    SELECT part.time_updated, json_object(
        'id', part.id, 'session', part.session_id, 'time', part.time_created,
        'role', json_extract(message.data, '$.role'),
        'is_summary', json_type(message.data, '$.summary') = 'true',
        'is_copy', message.time_created < session.time_created,
        'message_time', message.time_created,
        'part', json_remove(
            part.data, '$.url', '$.state.output', '$.state.attachments', '$.state.input.content',
            '$.state.metadata.output', '$.state.metadata.display', '$.state.metadata.filediff'
        )
    ) AS line
    FROM part
    JOIN message ON message.id = message_id
    JOIN session ON session.id = part.session_id
    WHERE part.session_id IN family AND part.time_updated >= :since AND part.time_updated < :until
        AND json_valid(part.data) AND json_valid(message.data)
    UNION ALL
    SELECT time_updated, json_object(
        'id', id, 'session', session_id, 'time', time_updated,
        'error', json_extract(data, '$.error')
    )
    FROM message
    WHERE session_id IN family AND time_updated >= :since AND time_updated < :until
        AND json_valid(data) AND json_type(data, '$.error') = 'object'
    UNION ALL
    SELECT 0, json_object('title', title) FROM session WHERE id = :session
)
ORDER BY time_updated
"""
)


def address_of(database: str, session_id: str) -> str:
    """What stands for a session where other agents have the path of a transcript."""
    return os.path.join(database, session_id)


class SessionRows:
    """Reads as a `LineFile` does, but a row comes again each time that it changes."""

    def __init__(self, address: str) -> None:
        """Raises OSError if the database cannot be read."""
        self._database, self.session_id = os.path.split(address)
        self.modified_at = 0.0
        self.is_behind = False
        times = [time for [time] in self._query(_TIMES)]
        self._since = times[-1] + 1 if times else 0
        # The edges of the spans of time that `earlier` has yet to read.
        self._edges = [0, *times[ROWS_A_BLOCK::ROWS_A_BLOCK], self._since] if times else [0]
        self.unread = len(self._edges) - 1
        self._versions: list[object] = []
        self._last_lines: set[int] = set()

    def earlier(self) -> list[bytes]:
        until = self._edges.pop()
        self.unread -= 1
        try:
            return [line for line, _ in self._query(_ROWS, self._edges[-1], until)]
        except OSError:
            raise Replaced from None

    def later(self) -> list[bytes]:
        # A commit shows a moment after its last write, so each version of the files is read twice.
        version = (version_of(self._database), version_of(f"{self._database}-wal"))
        if self.unread or self._versions == [version, version]:
            return []
        try:
            rows = self._query(_ROWS, self._since, _END_OF_TIME)
        except OSError:
            return []
        self._versions = [*self._versions[-1:], version]
        if rows:
            self._since = max(self._since, rows[-1][1] - OVERLAP_MS)
        known, self._last_lines = self._last_lines, {hash(line) for line, _ in rows}
        return [line for line, _ in rows if hash(line) not in known]

    def rest(self) -> list[bytes]:
        return self.later()

    def _query(self, query: str, since: int = 0, until: int = 0) -> list[Any]:
        """Holds the database open no longer than it must, and never writes to it."""
        import sqlite3  # It takes memory that a relay with no OpenCode session need not spend.

        values = {"session": self.session_id, "since": since, "until": until}
        uri = f"file:{quote(os.fsencode(self._database))}?mode=ro"
        try:
            with contextlib.closing(sqlite3.connect(uri, timeout=0.1, uri=True)) as connection:
                return connection.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise OSError(0, str(error), self._database) from None
