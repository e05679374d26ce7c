import asyncio

import pytest

from tests.support.app import Caller

LIMIT = {"reason": "usage limit", "dirty": 1, "resets_at": 1_800_003_600}


@pytest.fixture
async def limited(ada):
    await ada.report("a", turn="1", worked=True, active_branch="cache")
    await ada.act("a", "claim", item="x")
    await ada.post("a", goal="Add caching", current_step="Testing")
    await ada.report("a", turn="1", worked=True, active_branch="cache", park=LIMIT)


async def test_a_limit_leaves_a_row_with_the_work_that_outlasts_the_session(ada, limited):
    assert (await ada.row("a"))["claims"] == []
    await ada.report("a", turn="1", worked=True, active_branch="cache", park=LIMIT, ended=True)
    [row] = (await ada.rows()).values()
    assert (row["session_id"], row["state"], row["goal"]) == ("parked:a", "parked", "Add caching")
    assert (row["current_step"], row["active_branch"], row["claims"]) == ("Testing", "cache", ["x"])
    assert row["handoff"].items() >= {**LIMIT, "session_id": "a"}.items()
    await ada.act("b", "claim", 409, item="x", machine="desk", repo="api")


async def test_the_row_goes_only_when_the_session_really_works_again(ada, limited):
    await ada.report("a", turn="1", worked=True)
    await ada.report("a", turn="2")
    assert "parked:a" in await ada.rows()
    await ada.report("a", turn="2", worked=True)
    assert {name: row["claims"] for name, row in (await ada.rows()).items()} == {"a": ["x"]}


async def test_a_session_that_is_resumed_after_its_end_gets_its_goal_back(ada, limited):
    await ada.report("a", ended=True)
    await ada.report("a", turn="2", worked=True)
    row = await ada.row("a")
    assert (row["goal"], row["claims"]) == ("Add caching", ["x"])


async def test_one_of_many_takers_inherits_and_may_ask_again(ada, limited):
    def take(heir):
        return ada.client.post(
            "/sessions/parked:a/take", json={"session_id": heir}, headers=ada.headers
        )

    answers = await asyncio.gather(*(take(f"s{number}") for number in range(32)))
    [(winner, answer)] = [(f"s{n}", a) for n, a in enumerate(answers) if a.status_code != 404]
    assert await (await take(winner)).json == await answer.json
    rows = await ada.rows()
    assert set(rows) == {"a", winner}
    assert [rows[winner][name] for name in ("goal", "current_step", "claims")] == [
        "Add caching",
        "Testing",
        ["x"],
    ]


async def test_a_take_with_no_heir_works_once_and_only_on_parked_rows(ada):
    await ada.post("live")
    await ada.post("parked:old", type="parked", handoff={"dirty": True, "upstream": False})
    await ada.call("POST", "/sessions/live/take", status=404)
    assert (await ada.call("POST", "/sessions/parked:old/take"))["handoff"]["dirty"] == 1
    await ada.call("POST", "/sessions/parked:old/take", status=404)


async def test_the_old_session_is_told_who_has_its_work_and_does_not_park_it_again(ada, limited):
    await ada.act("parked:a", "take", session_id="b", machine="laptop")
    [notice] = (await ada.report("a", turn="2", question={}))["notices"]
    assert 'resumed by session "b" (on "laptop"' in notice["text"]
    await ada.report("a", turn="2", park=LIMIT)
    assert set(await ada.rows()) == {"a", "b"}


@pytest.mark.parametrize(
    ("goal", "handoff", "parked"),
    [
        ("Ship", {"unpushed": 1}, True),
        ("Ship", {"dirty": 2}, True),
        ("Ship", {"dirty": 0}, False),
        (None, {"dirty": 2}, False),
    ],
)
async def test_a_crash_parks_only_a_goal_with_unpushed_work(ada, goal, handoff, parked):
    await ada.post("a", goal=goal)
    await ada.report("a", ended=True, crashed=True, park=handoff)
    assert list(await ada.rows()) == ["parked:a"] * parked


async def test_only_a_teammate_can_take_anothers_work_and_never_sees_the_prompt(
    app, ada, team, limited
):
    await Caller(app, "bo").act("parked:a", "take", 404, session_id="b")
    teammate, bo = Caller(team, "ada"), Caller(team, "bo")
    await teammate.post("a", goal="Ship", last_prompt="Private", title="Private")
    await teammate.act("a", "park")
    taken = await bo.act("parked:a", "take", session_id="b")
    assert (taken["goal"], taken["last_prompt"], taken["title"]) == ("Ship", None, None)
    assert (await bo.row("b"))["owner"] == "bo"


SNAPSHOT = {"ref": "refs/standup/a", "commit": "1" * 40, "left_behind": ["notes.txt"]}


async def test_a_snapshot_outlasts_a_later_limit_and_is_marked_as_older(ada):
    await ada.report("a", turn="1")
    await ada.act("a", "park", handoff=SNAPSHOT)
    await ada.report("a", turn="1", park=LIMIT)
    handoff = (await ada.row("parked:a"))["handoff"]
    assert handoff.items() >= {**SNAPSHOT, **LIMIT, "outdated": True}.items()


async def test_a_crash_while_parked_brings_the_newer_snapshot_and_keeps_the_reason(ada, limited):
    crash = {**SNAPSHOT, "reason": "its process died", "dirty": 1}
    await ada.report("a", turn="1", ended=True, crashed=True, park=crash)
    row = await ada.row("parked:a")
    assert row["handoff"].items() >= {**SNAPSHOT, **LIMIT, "outdated": False}.items()
    assert row["claims"] == ["x"]


async def test_a_snapshot_that_arrives_after_the_take_does_not_park_the_work_again(ada, limited):
    await ada.act("parked:a", "take", session_id="b")
    await ada.act("a", "park", 409, handoff=SNAPSHOT)
    assert set(await ada.rows()) == {"a", "b"}


async def test_subagents_claims_stay_with_the_parked_work(ada, limited):
    await ada.act("a:sub", "claim", item="y", machine="desk", repo="api", parent_session_id="a")
    await ada.report("a", ended=True)
    assert (await ada.row("parked:a"))["claims"] == ["x", "y"]
