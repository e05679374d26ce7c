import pytest

from tests.support.app import Caller

PRIVATE = {"last_prompt": "my own words", "title": "my own title"}


@pytest.fixture
def ada(team):
    return Caller(team, "ada")


@pytest.fixture
def grace(team):
    return Caller(team, "grace")


async def test_a_teammate_sees_the_work_and_not_the_words(ada, grace):
    await ada.post("a", goal="Fix login", **PRIVATE)
    own = await ada.row("a")
    assert own["last_prompt"] == "my own words"
    assert await grace.row("a") == {**own, "last_prompt": None, "title": None}


async def test_a_teammate_cannot_change_a_row_by_using_its_id(ada, grace):
    await ada.post("a", goal="Ada's")
    await ada.act("a", "claim", item="issue 7")
    before = await ada.row("a")
    await grace.post("a", owner="ada", goal="Grace's")
    await grace.act("a", "release")
    await grace.act("a", "subagents", agent_id="1")
    await grace.report("a", ended=True)
    await grace.call("DELETE", "/sessions/a", status=204)
    assert await ada.rows() == {"a": before}


async def test_a_claim_holds_across_people(ada, grace):
    await ada.post("a"), await grace.post("g")
    await ada.act("a", "claim", item="Issue 7")
    assert "ada" in str(await grace.act("g", "claim", status=409, item="issue  7"))


async def test_an_overlap_names_the_teammate(ada, grace):
    await ada.report("a", files={"a.py": "one"}, **PRIVATE)
    question = {"touches": [{"path": "a.py", "digest": "two"}]}
    receipt = await grace.report("g", "laptop", files={"a.py": "two"}, question=question)
    assert 'of "ada"' in receipt["notices"][0]["text"]
    [overlap] = (await ada.row("a"))["overlaps"]
    assert (overlap["owner"], overlap["files"]) == ("grace", ["a.py"])


async def test_a_teammate_resumes_the_goal_and_claims_and_no_prompt(ada, grace):
    await ada.post("a", goal="Fix login", **PRIVATE)
    await ada.act("a", "claim", item="issue 7")
    await ada.act("a", "park")
    taken = await grace.call("POST", "/sessions/parked:a/take", {"session_id": "g"})
    heir = await grace.row("g")
    assert (heir["owner"], heir["goal"], heir["claims"]) == ("grace", "Fix login", ["issue 7"])
    assert "my own" not in f"{taken} {heir}"


async def test_switching_the_team_off_parts_the_rosters_again(restarted):
    async with restarted(standup_team=True) as app:
        await Caller(app, "ada").report("a", files={"a.py": "one"})
        await Caller(app, "grace").report("g", files={"a.py": "two"})
    async with restarted() as app:
        rows = await Caller(app, "ada").rows()
    assert (list(rows), rows["a"]["overlaps"]) == (["a"], [])
