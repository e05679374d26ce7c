"""The roster's copy on disk."""

from collections.abc import Iterable

from board.storage.database import Database


class SessionStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def load(self) -> list[bytes]:
        return [data for (data,) in await self._database.read("SELECT data FROM sessions")]

    async def save(self, changes: Iterable[tuple[str, str, bytes | None]]) -> None:
        """One transaction of (owner, session id, data), where no data means removal."""
        written, removed = [], []
        for owner, session_id, data in changes:
            if data is None:
                removed.append((owner, session_id))
            else:
                written.append((owner, session_id, data))
        if not written and not removed:
            return
        async with self._database.transaction() as connection:
            if written:
                await connection.executemany(
                    "INSERT INTO sessions VALUES (?, ?, ?)"
                    " ON CONFLICT (owner, session_id) DO UPDATE SET data = excluded.data",
                    written,
                )
            if removed:
                await connection.executemany(
                    "DELETE FROM sessions WHERE owner = ? AND session_id = ?", removed
                )
