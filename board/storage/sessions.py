"""The roster's copy on disk."""

from collections.abc import Iterable, Sequence

from board.storage.database import Database, Statement

_WRITE = (
    "INSERT INTO sessions VALUES (?, ?, ?)"
    " ON CONFLICT (owner, session_id) DO UPDATE SET data = excluded.data"
)
_REMOVE = "DELETE FROM sessions WHERE owner = ? AND session_id = ?"


def clone_statements(
    key: tuple[str, str], data: str, dropped: Sequence[tuple[str, str]]
) -> list[Statement]:
    """Return the statements that store one clone and forget others, by owner and id."""
    return [
        Statement("DELETE FROM clones WHERE owner = ? AND id = ?", dropped),
        Statement("REPLACE INTO clones VALUES (?, ?, ?)", [(*key, data)]),
    ]


class SessionStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def load(self) -> list[bytes]:
        return [data for (data,) in await self._database.read("SELECT data FROM sessions")]

    async def load_clones(self) -> list[bytes]:
        return [data for (data,) in await self._database.read("SELECT data FROM clones")]

    async def save(
        self, changes: Iterable[tuple[str, str, bytes | None]], records: Sequence[Statement] = ()
    ) -> None:
        """Write each (owner, session id, data) in one transaction. No data means removal.

        `records` go into the same transaction, and make it durable.
        """
        written, removed = [], []
        for owner, session_id, data in changes:
            if data is None:
                removed.append((owner, session_id))
            else:
                written.append((owner, session_id, data))
        statements = [Statement(_WRITE, written), Statement(_REMOVE, removed), *records]
        await self._database.write(statements, durable=bool(records))
