"""Timelines on disk. They are too large to keep in memory, and few are ever looked at."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from aiosqlite import Connection

from board.storage.database import Database

MAX_EVENTS = 5000
MAX_AGENTS = 1000

_HEADS = "SELECT id, owner, session_id, epoch, seq, touched_at, about FROM timelines"
_KEYED = "WHERE owner = ? AND session_id = ?"


class TimelineHeader(NamedTuple):
    """What is stored of a timeline beside its events and agents."""

    id: int
    owner: str
    session_id: str
    epoch: str
    seq: int
    touched_at: float
    about: bytes


class TimelineRow(NamedTuple):
    """An event or an agent of a timeline. The oldest by `at` go when there are too many."""

    id: str
    at: float
    data: bytes


class TimelinePage(NamedTuple):
    head: TimelineHeader
    agents: list[bytes]
    events: list[bytes]
    next: int


class TimelineStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def save(
        self,
        key: tuple[str, str],
        about: bytes,
        agents: Sequence[TimelineRow],
        events: Sequence[TimelineRow],
        voids: Callable[[bytes], bool],
        now: float,
    ) -> tuple[TimelineHeader, bool]:
        """Add agents and events to a timeline. Returns its header, and whether it is new.

        If `voids` is true of the stored `about`, the timeline is deleted and begun again.
        """
        async with self._database.transaction() as connection:
            head = await _head(connection, key)
            if head and voids(head.about):
                await connection.execute(f"DELETE FROM timelines {_KEYED}", key)
                head = None
            if new := head is None:
                await connection.execute(
                    "INSERT INTO timelines VALUES (NULL, ?, ?, ?, 0, ?, ?)",
                    (*key, os.urandom(6).hex(), now, about),
                )
                head = await _head(connection, key)
            assert head is not None
            head = await _merge(connection, head, "timeline_agents", agents, MAX_AGENTS)
            head = await _merge(connection, head, "timeline_events", events, MAX_EVENTS)
            await connection.execute(
                "UPDATE timelines SET seq = ?, touched_at = ?, about = ? WHERE id = ?",
                (head.seq, now, about, head.id),
            )
        return head, new

    async def page(self, key: tuple[str, str], after: int, limit: int) -> TimelinePage | None:
        """Return what changed after `after`. Pages go by change, and the events in one by time."""
        async with self._database.transaction() as connection:
            head = await _head(connection, key)
            if head is None:
                return None
            newer = "WHERE timeline = ? AND seq > ?"
            agents = await connection.execute_fetchall(
                f"SELECT data FROM timeline_agents {newer} ORDER BY rowid", (head.id, after)
            )
            found = await connection.execute_fetchall(
                f"SELECT at, seq, data FROM timeline_events {newer} ORDER BY seq LIMIT ?",
                (head.id, after, limit),
            )
        rows = list(map(tuple, found))
        reached = rows[-1][1] if len(rows) == limit else head.seq
        return TimelinePage(
            head, [row[0] for row in agents], [row[2] for row in sorted(rows)], reached
        )

    async def newest(self, owner: str, skip: int = 0) -> list[TimelineHeader]:
        query = f"{_HEADS} WHERE owner = ? ORDER BY touched_at DESC, id DESC LIMIT -1 OFFSET ?"
        return [TimelineHeader(*row) for row in await self._database.read(query, (owner, skip))]

    async def untouched_since(self, moment: float) -> list[TimelineHeader]:
        rows = await self._database.read(f"{_HEADS} WHERE touched_at < ?", (moment,))
        return [TimelineHeader(*row) for row in rows]

    async def touch(self, keys: Iterable[tuple[str, str]], now: float) -> None:
        async with self._database.transaction() as connection:
            await connection.executemany(
                f"UPDATE timelines SET touched_at = ? {_KEYED}", [(now, *key) for key in keys]
            )

    async def delete(self, key: tuple[str, str]) -> None:
        async with self._database.transaction() as connection:
            await connection.execute(f"DELETE FROM timelines {_KEYED}", key)

    async def remove(self, head: TimelineHeader) -> None:
        """Delete a timeline, unless it has been touched since this header was read."""
        async with self._database.transaction() as connection:
            await connection.execute(
                "DELETE FROM timelines WHERE id = ? AND touched_at = ?", (head.id, head.touched_at)
            )


async def _head(connection: Connection, key: tuple[str, str]) -> TimelineHeader | None:
    rows = await connection.execute_fetchall(f"{_HEADS} {_KEYED}", key)
    return next((TimelineHeader(*row) for row in rows), None)


async def _merge(
    connection: Connection,
    head: TimelineHeader,
    table: str,
    entries: Sequence[TimelineRow],
    limit: int,
) -> TimelineHeader:
    """Store rows, and trim the table to `limit`.

    A row that has not changed keeps its number, so readers do not get it again.
    """
    if not entries:
        return head
    await connection.executemany(
        f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?) ON CONFLICT (timeline, id) DO UPDATE"
        " SET seq = excluded.seq, at = excluded.at, data = excluded.data"
        " WHERE data != excluded.data",
        [
            (head.id, entry.id, seq, entry.at, entry.data)
            for seq, entry in enumerate(entries, head.seq + 1)
        ],
    )
    seq = head.seq + len(entries)
    if seq > limit:
        await connection.execute(
            f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE timeline = ?"
            " ORDER BY at DESC, rowid DESC LIMIT -1 OFFSET ?)",
            (head.id, limit),
        )
    return head._replace(seq=seq)
