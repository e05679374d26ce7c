"""One connection, owned by one process, behind one lock."""

import asyncio
import fcntl
import logging
import os
import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import aiosqlite

from board.errors import StartupError, Unavailable

APPLICATION_ID = int.from_bytes(b"stup")
BUSY_TIMEOUT = 1.0

log = logging.getLogger(__name__)


class Statement(NamedTuple):
    """SQL to be run once for each row of parameters."""

    sql: str
    rows: Sequence[Sequence[object]]


class Database:
    """The SQLite connection, which runs one transaction or read at a time."""

    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection
        self._lock = asyncio.Lock()
        self._durable = False
        self._failure: str | None = None

    @asynccontextmanager
    async def transaction(self, durable: bool = False) -> AsyncIterator[aiosqlite.Connection]:
        """Commit the block's writes together, or roll them back.

        Any commit survives a crash of the process. A durable one survives a power cut too.
        """
        async with self._lock:
            try:
                if durable != self._durable:
                    level = "FULL" if durable else "NORMAL"
                    await self._connection.execute(f"PRAGMA synchronous = {level}")
                    self._durable = durable
                yield self._connection
                await self._connection.commit()
                self._failure = None
            except BaseException as error:
                await self._connection.rollback()
                if isinstance(error, sqlite3.Error):
                    raise self._unavailable(error) from error
                raise

    async def write(self, statements: Iterable[Statement], durable: bool = False) -> None:
        """Runs the statements in one transaction, or does nothing if none has a row."""
        needed = [statement for statement in statements if statement.rows]
        if needed:
            async with self.transaction(durable) as connection:
                for sql, rows in needed:
                    await connection.executemany(sql, rows)

    async def read(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        async with self._lock:
            try:
                return list(await self._connection.execute_fetchall(sql, parameters))
            except sqlite3.Error as error:
                raise self._unavailable(error) from error

    async def check(self) -> None:
        """Make a small write, which raises if the database cannot take one."""
        async with self.transaction() as connection:
            await connection.execute("UPDATE health SET checks = checks + 1")

    def _unavailable(self, error: sqlite3.Error) -> Unavailable:
        if str(error) != self._failure:
            self._failure = str(error)
            log.error("the database failed: %s", error)
        return Unavailable(f"the board's database failed ({error}); nothing was changed")


@asynccontextmanager
async def open_database(path: Path | None) -> AsyncIterator[Database]:
    """Opens and migrates the file, or a database in memory when there is no path."""
    with ExitStack() as stack:
        if path:
            stack.enter_context(_owning(path))
        connection = aiosqlite.connect(path or ":memory:", timeout=BUSY_TIMEOUT)
        try:
            try:
                await _prepare(await connection, path)
            except sqlite3.Error as error:
                raise StartupError(
                    f"cannot open the database {path}: {error}; it was left as it is"
                ) from None
            yield Database(connection)
        finally:
            await connection.close()


def migrations() -> list[str]:
    scripts = sorted((files(__package__) / "migrations").iterdir(), key=lambda file: file.name)
    return [script.read_text("utf-8") for script in scripts if script.name.endswith(".sql")]


@contextmanager
def _owning(path: Path) -> Iterator[None]:
    """Create the file, and hold the lock that keeps a second server off it."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite gives the WAL the mode of the database, so the file is made here.
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        lock = os.open(f"{path.resolve()}.lock", os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise StartupError(
            f"cannot write {path}: {error.strerror}; set STANDUP_DB_PATH to a place that you can"
        ) from None
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(f"another standup server is using {path}; stop it first") from None
        yield
    finally:
        os.close(lock)


async def _prepare(connection: aiosqlite.Connection, path: Path | None) -> None:
    """Refuse a file that is foreign, damaged or too new, and migrate any other."""

    async def value(sql: str) -> Any:
        return next(iter(await connection.execute_fetchall(sql)))[0]

    scripts = migrations()
    version = await value("PRAGMA user_version")
    if await value("SELECT count(*) FROM sqlite_master"):
        if await value("PRAGMA application_id") != APPLICATION_ID:
            raise StartupError(f"{path} is another program's database; set STANDUP_DB_PATH")
        if version > len(scripts):
            raise StartupError(
                f"{path} has format {version}, and this release reads up to {len(scripts)}; "
                "upgrade standup"
            )
        if await value("PRAGMA quick_check(1)") != "ok":
            raise StartupError(f"{path} is damaged; restore a backup, or move it away")
    await connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
        "PRAGMA secure_delete = ON;"  # Words that are taken back must not linger in free pages.
        "PRAGMA journal_size_limit = 8388608;"
        "PRAGMA fullfsync = ON;"  # On macOS, a plain fsync leaves the data in the drive's cache.
    )
    for number, script in enumerate(scripts[version:], start=version + 1):
        await connection.executescript(
            f"BEGIN; {script}; PRAGMA application_id = {APPLICATION_ID};"
            f"PRAGMA user_version = {number}; COMMIT;"
        )
