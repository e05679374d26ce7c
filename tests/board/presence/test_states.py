import pytest

HOUR = 3600


@pytest.fixture
def later(app, ada, clock):
    async def later(seconds):
        clock.advance(seconds)
        await app.board.roster.sweep()
        return {name: row["state"] for name, row in (await ada.rows()).items()}

    return later


async def test_a_silent_machine_is_offline_after_a_minute_and_recovers(ada, later, clock):
    await ada.report("a", state="needs_you", waiting_for="permission", state_age=10)
    began = clock() - 10
    assert await later(60) == {"a": "needs_you"}
    async with ada.stream() as stream:
        await stream.next()
        await later(1)
        event, row = await stream.next()
        assert (event, row["state"], row["waiting_for"]) == ("session", "offline", None)
    await later(HOUR)
    await ada.report("a", state="needs_you", waiting_for="permission", state_age=clock() - began)
    row = await ada.row("a")
    assert (row["state"], row["state_since"]) == ("needs_you", began)


async def test_a_long_tool_call_stays_working_and_keeps_its_claim(ada, later):
    await ada.report("a")
    await ada.act("a", "claim", item="x")
    for beat in range(1, 160):
        assert await later(15) == {"a": "working"}
        await ada.report("a", state_age=beat * 15, quiet_for=beat * 15)
    assert (await ada.row("a"))["claims"] == ["x"]


async def test_half_an_hour_of_your_turn_or_of_silence_is_idle(ada, later):
    await ada.post("unvouched")
    await later(1790)
    await ada.report("vouched", state="your_turn", state_age=1790)
    assert await later(10) == {"unvouched": "working", "vouched": "your_turn"}
    assert await later(1) == {"unvouched": "idle", "vouched": "idle"}


async def test_rows_expire_by_their_own_ttl_and_the_removal_is_pushed(ada, later):
    await ada.post("a")
    await ada.act("a", "park")
    await later(12 * HOUR)
    async with ada.stream() as stream:
        assert len((await stream.next())[1]["sessions"]) == 2
        assert await later(1) == {"parked:a": "parked"}
        assert await stream.next() == ("gone", {"owner": "ada", "session_id": "a"})
    assert await later(7 * 24 * HOUR) == {}


async def test_only_unparked_rows_fold_away_after_four_quiet_hours(ada, later):
    await ada.post("a")
    await ada.act("a", "park")
    await later(4 * HOUR + 1)
    await ada.report("asking", state="needs_you", quiet_for=5 * HOUR)
    assert [name for name, row in (await ada.rows()).items() if row["dormant"]] == ["a"]
