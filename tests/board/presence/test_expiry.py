import pytest

HOUR = 3600


@pytest.fixture
async def asleep(app, ada, clock):
    await ada.report("a")
    for item in "xy":
        await ada.act("a", "claim", item=item)
    await ada.post("a", goal="Ship")
    clock.advance(15 * HOUR)
    await app.board.roster.sweep()


async def test_after_a_night_asleep_a_session_has_its_goal_and_the_claims_left_to_it(ada, asleep):
    assert await ada.rows() == {}
    await ada.act("b", "claim", item="y", machine="laptop", repo="api")
    [notice] = (await ada.report("a", question={}))["notices"]
    assert 'your claim on "y" passed to session "b"' in notice["text"]
    row = await ada.row("a")
    assert (row["state"], row["goal"], row["claims"]) == ("working", "Ship", ["x"])


async def test_a_goodbye_ends_an_expired_session_for_good(ada, asleep):
    await ada.report("a", ended=True)
    await ada.report("a")
    assert (await ada.row("a"))["goal"] is None


async def test_an_expired_session_is_forgotten_after_a_week(app, ada, clock, asleep):
    clock.advance(7 * 24 * HOUR)
    await app.board.roster.sweep()
    assert await app.board.database.read("SELECT * FROM sessions") == []
