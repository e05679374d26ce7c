import asyncio
import sqlite3
from contextlib import closing

import pytest

from board.errors import StartupError
from board.storage import database
from tests.support.app import Caller, app_with


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "standup.db"


@pytest.fixture
def on_disk(clock, path):
    return lambda: app_with(clock, standup_db_path=str(path))


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


async def test_everything_is_as_it_was_after_a_restart(on_disk):
    async with on_disk() as app:
        ada = Caller(app)
        await ada.report("a", files={"x.py": "1"}, edited=["x.py"], tokens={"input": 3})
        await ada.report("b", files={"x.py": "2"}, subagents=[{"agent_id": "s", "label": "Plan"}])
        await ada.act("a", "claim", item="x")
        await ada.act("a", "park", handoff={"reason": "lunch"})
        taken = await ada.act("parked:a", "take", session_id="b")
        rows = await ada.rows()
    async with on_disk() as app:
        ada = Caller(app)
        assert await ada.rows() == rows
        assert await ada.act("parked:a", "take", session_id="b") == taken


async def test_a_locked_database_gives_503_and_leaves_memory_as_it_was(on_disk, path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_TIMEOUT", 0.01)
    async with on_disk() as app:
        ada = Caller(app)
        await ada.post("a", goal="Before")
        rows = await ada.rows()
        with closing(sqlite3.connect(path)) as intruder:
            intruder.execute("BEGIN IMMEDIATE")
            await asyncio.gather(
                ada.post("a", goal="After", status=503),
                ada.act("b", "claim", 503, item="x", machine="desk", repo="api"),
                ada.call("DELETE", "/sessions/a", status=503),
            )
            assert "locked" in (await ada.call("GET", "/healthz", status=503))["error"]
            assert await ada.rows() == rows
        assert (await ada.act("a", "claim", item="x"))["goal"] == "Before"


async def test_a_full_disk_gives_503_until_there_is_room(on_disk):
    async with on_disk() as app:
        ada, read = Caller(app), app.board.database.read
        big = {"files": [f"{number:0200}" for number in range(500)]}
        await read("PRAGMA max_page_count = 1")
        assert "full" in (await ada.post("a", status=503, **big))["error"]
        assert await ada.rows() == {}
        await read("PRAGMA max_page_count = 100000")
        await ada.post("a", **big)


async def test_a_second_server_on_the_same_file_refuses_to_start(on_disk):
    async with on_disk():
        with pytest.raises(StartupError, match="another standup server"):
            await on_disk().__aenter__()


def overwrite_a_page(path):
    data = bytearray(path.read_bytes())
    data[4096:8192] = b"\xff" * 4096
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "upgrade standup"),
        (lambda path: run_sql(path, "PRAGMA application_id = 0"), "another program's"),
        (lambda path: path.write_bytes(b"not a database" * 100), "not a database"),
        (lambda path: run_sql(path, "INSERT INTO sessions VALUES ('a', 'b', '{')"), "damaged"),
        (overwrite_a_page, "damaged|malformed"),
    ],
)
async def test_a_database_that_cannot_be_read_is_refused_and_left_alone(
    on_disk, path, spoil, message
):
    async with on_disk():
        pass
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StartupError, match=message):
        await on_disk().__aenter__()
    assert path.read_bytes() == before
