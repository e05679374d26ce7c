"""The records of tokens in use, and of codes and cookies that are spent."""

from collections.abc import Iterable
from typing import NamedTuple

from board.storage.database import Database


class TokenRecord(NamedTuple):
    id: str
    owner: str
    label: str
    created_at: float
    last_used_at: float | None = None
    revoked_at: float | None = None


class CredentialStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def tokens(self, mark: str) -> list[TokenRecord]:
        """Those of one secret. The others stay, so that its return brings no revoked token back."""
        query = "SELECT * FROM tokens WHERE id LIKE ? ORDER BY created_at"
        return [TokenRecord(*row) for row in await self._database.read(query, [f"{mark}%"])]

    async def save_tokens(self, records: Iterable[TokenRecord], durable: bool = False) -> None:
        """A revocation is never undone, whatever order the writes come in."""
        async with self._database.transaction(durable) as connection:
            await connection.executemany(
                "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET"
                " last_used_at = excluded.last_used_at,"
                " revoked_at = coalesce(revoked_at, excluded.revoked_at)",
                list(records),
            )

    async def spent(self) -> set[str]:
        return {id for (id,) in await self._database.read("SELECT id FROM spent")}

    async def spend(self, id: str, expires_at: float, now: float) -> bool:
        """True for exactly one caller."""
        async with self._database.transaction(durable=True) as connection:
            await connection.execute("DELETE FROM spent WHERE expires_at < ?", (now,))
            cursor = await connection.execute(
                "INSERT OR IGNORE INTO spent VALUES (?, ?)", (id, expires_at)
            )
            return cursor.rowcount == 1
