"""The records of credentials in use, of codes that are spent, and of who is shut out."""

from collections.abc import Iterable
from typing import NamedTuple

from board.storage.database import Database


class Device(NamedTuple):
    """A machine with a token, or a browser with a cookie. Its id is that credential's."""

    id: str
    owner: str
    label: str
    created_at: float
    last_used_at: float | None
    revoked_at: float | None
    kind: str


class Person(NamedTuple):
    owner: str
    # Whatever they were given until then is dead for good.
    removed_at: float | None = None
    # From a removal until they use a new invite.
    is_removed: bool = False
    # Their GitHub login, and since when the allowlist has lacked it.
    login: str | None = None
    unlisted_at: float | None = None


class CredentialStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def devices(self, mark: str) -> list[Device]:
        """Return the devices whose ids start with this secret's mark.

        Other secrets' devices stay stored, so that going back to one revives no revoked token.
        """
        query = "SELECT * FROM tokens WHERE id LIKE ? ORDER BY created_at"
        return [Device(*row) for row in await self._database.read(query, [f"{mark}%"])]

    async def save_devices(self, devices: Iterable[Device], durable: bool = False) -> None:
        """Store devices. A revocation is never undone, whatever order the writes come in."""
        async with self._database.transaction(durable) as connection:
            await connection.executemany(
                "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET"
                " label = excluded.label, created_at = excluded.created_at,"
                " last_used_at = excluded.last_used_at,"
                " revoked_at = coalesce(revoked_at, excluded.revoked_at)",
                list(devices),
            )

    async def people(self) -> list[Person]:
        return [Person(*row) for row in await self._database.read("SELECT * FROM people")]

    async def save_people(self, people: Iterable[Person]) -> None:
        async with self._database.transaction(durable=True) as connection:
            await connection.executemany("REPLACE INTO people VALUES (?, ?, ?, ?, ?)", list(people))

    async def knows(self, owner: str) -> bool:
        """Return whether the owner has ever used a credential here, under any secret."""
        query = "SELECT 1 FROM tokens WHERE owner = ? LIMIT 1"
        return bool(await self._database.read(query, [owner]))

    async def spent(self) -> set[str]:
        return {id for (id,) in await self._database.read("SELECT id FROM spent")}

    async def spend(self, id: str, expires_at: float, now: float) -> bool:
        """Mark a one-time code as used. Returns True for exactly one caller."""
        async with self._database.transaction(durable=True) as connection:
            await connection.execute("DELETE FROM spent WHERE expires_at < ?", (now,))
            cursor = await connection.execute(
                "INSERT OR IGNORE INTO spent VALUES (?, ?)", (id, expires_at)
            )
            return cursor.rowcount == 1
