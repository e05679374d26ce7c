"""A fault inside the board costs at most one write, and the health check tells the truth."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from board.loops import repeat
from board.presence import roster
from board.presence.overlaps import Overlaps
from board.storage.sessions import SessionStore
from tests.support.app import Caller, app_with


@asynccontextmanager
async def broken(owner, name):
    """Makes a function fail, and fails the test if a caller is left hanging."""

    def fail(*_):
        raise RuntimeError("broken")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, fail)
        async with asyncio.timeout(5):
            yield


async def test_a_row_that_cannot_be_shown_stops_no_write_and_appears_later(app, ada):
    async with broken(roster, "encode"):
        await ada.report("a")
    await ada.post("b")
    await app.board.roster.sweep()
    assert set(await ada.rows()) == {"a", "b"}
    await ada.call("GET", "/healthz")


async def test_a_write_that_cannot_even_be_undone_is_refused_and_leaves_nothing(ada):
    await ada.post("a", goal="Before")
    async with broken(Overlaps, "update"):
        await ada.post("a", 503, goal="Refused")
    assert (await ada.post("a", current_step="After"))["goal"] == "Before"


async def test_the_health_check_fails_while_the_writer_is_stuck(ada, monkeypatch):
    stuck, freed, save = asyncio.Event(), asyncio.Event(), SessionStore.save

    async def slow_save(*arguments):
        stuck.set()
        await freed.wait()
        await save(*arguments)

    monkeypatch.setattr(SessionStore, "save", slow_save)
    write = asyncio.create_task(ada.post("a"))
    await stuck.wait()
    with monkeypatch.context() as patch:
        patch.setattr(roster, "CHECK_TIMEOUT", 0.01, raising=False)
        await ada.call("GET", "/healthz", status=503)
    freed.set()
    await write
    await ada.call("GET", "/healthz")


async def test_a_write_to_a_board_that_has_stopped_is_refused(clock):
    async with app_with(clock) as app:
        ada = Caller(app)
        await ada.post("a")
    async with asyncio.timeout(5):
        await ada.post("b", 503)


async def test_background_work_goes_on_after_failures_which_are_logged_once(caplog):
    attempts, recovered = [], asyncio.Event()

    def work():
        attempts.append(None)
        if len(attempts) < 4:
            raise RuntimeError("broken")
        recovered.set()

    loop = asyncio.create_task(repeat(0, work))
    await asyncio.wait_for(recovered.wait(), 5)
    loop.cancel()
    assert len(caplog.records) == 1
