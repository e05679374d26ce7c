"""Items on disk. They are a record, so every write is durable."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from board.storage.database import Database, Statement


class ItemRow(NamedTuple):
    id: int
    owner: str
    repo: str
    repo_name: str
    state: str
    rank: int
    live: bool
    data: str


class EntryRow(NamedTuple):
    item: int
    number: int
    data: str
    body: str


class RepoRow(NamedTuple):
    owner: str
    repo: str
    data: str


class ItemFilter(NamedTuple):
    """Conditions on the columns of these names. None matches everything."""

    owner: str | None = None
    repo: str | None = None
    repo_name: str | None = None
    state: str | None = None

    def sql(self) -> tuple[str, list[object]]:
        given = {name: value for name, value in self._asdict().items() if value is not None}
        return " AND ".join(["1", *(f"{name} = ?" for name in given)]), list(given.values())


def save_statements(
    items: Sequence[ItemRow] = (), entries: Sequence[EntryRow] = (), repos: Sequence[RepoRow] = ()
) -> list[Statement]:
    """Return the statements that store these rows."""
    statements = (
        Statement(
            "INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET"
            " repo = excluded.repo, repo_name = excluded.repo_name, state = excluded.state,"
            " rank = excluded.rank, live = excluded.live, data = excluded.data",
            items,
        ),
        Statement("INSERT INTO item_history VALUES (?, ?, ?, ?)", entries),
        Statement("REPLACE INTO item_repos VALUES (?, ?, ?)", repos),
    )
    return [statement for statement in statements if statement.rows]


def repo_deletion(repos: Iterable[str], owner: str | None) -> Statement:
    """Return the statement that drops these repos' switches: one owner's, or with None all."""
    sql = "DELETE FROM item_repos WHERE repo = ? AND owner = coalesce(?, owner)"
    return Statement(sql, [(repo, owner) for repo in repos])


class ItemTables:
    """Reads and writes the tables of items, their history and their repos' switches."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._read = database.read

    async def last_id(self) -> int:
        return int((await self._read("SELECT coalesce(max(id), 0) FROM items"))[0][0])

    async def live(self) -> list[str]:
        return [data for (data,) in await self._read("SELECT data FROM items WHERE live")]

    async def with_ids(self, ids: Iterable[int], where: ItemFilter) -> list[str]:
        return [data for (data,) in await self._by_id("data", ids, where)]

    async def states(self, ids: Iterable[int]) -> dict[int, str]:
        return dict(await self._by_id("id, state", ids, ItemFilter()))

    async def page(
        self, where: ItemFilter, after: Sequence[int], below: int, limit: int
    ) -> list[str]:
        """Return items in order of rank and id, from after that pair and below a rank."""
        condition, values = where.sql()
        rows = await self._read(
            f"SELECT data FROM items WHERE {condition} AND (rank, id) > (?, ?) AND rank < ?"
            " ORDER BY rank, id LIMIT ?",
            [*values, *after, below, limit],
        )
        return [data for (data,) in rows]

    async def matching(self, where: ItemFilter) -> list[str]:
        condition, values = where.sql()
        rows = await self._read(f"SELECT data FROM items WHERE {condition}", values)
        return [data for (data,) in rows]

    async def owners(self, where: ItemFilter) -> set[str]:
        condition, values = where.sql()
        rows = await self._read(f"SELECT DISTINCT owner FROM items WHERE {condition}", values)
        return {owner for (owner,) in rows}

    async def counts(self, where: ItemFilter) -> dict[str, int]:
        condition, values = where.sql()
        sql = f"SELECT state, count(*) FROM items WHERE {condition} GROUP BY state"
        return dict(await self._read(sql, values))

    async def history(
        self, item: int, before: int, limit: int, start: int, length: int
    ) -> list[tuple[str, str]]:
        """Return the newest entries before a number, oldest first, with a piece of each body."""
        rows = await self._read(
            "SELECT data, substr(body, ?, ?) FROM item_history WHERE item = ? AND number < ?"
            " ORDER BY number DESC LIMIT ?",
            [start + 1, length, item, before, limit],
        )
        return rows[::-1]

    async def repos(self) -> list[RepoRow]:
        return [
            RepoRow(*row) for row in await self._read("SELECT * FROM item_repos ORDER BY rowid")
        ]

    async def write(self, statements: Iterable[Statement]) -> None:
        await self._database.write(statements, durable=True)

    async def _by_id(self, columns: str, ids: Iterable[int], where: ItemFilter) -> list[Any]:
        if not (wanted := list(ids)):
            return []
        condition, values = where.sql()
        return await self._read(
            f"SELECT {columns} FROM items NOT INDEXED"
            f" WHERE id IN (SELECT value FROM json_each(?)) AND {condition}",
            [json.dumps(wanted), *values],
        )
