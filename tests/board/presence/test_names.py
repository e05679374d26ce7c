import pytest

from tests.support.app import Caller

WORK = {"active_branch": "fix/login", "commit_subject": "Add a retry"}


async def test_a_row_has_the_best_name_that_it_has_been_given(ada):
    async def name():
        return (await ada.row("a"))["name"]

    await ada.report("a", agent="codex", last_prompt="/exit")
    assert await name() == "codex in api"
    await ada.report("a", last_prompt="yes", **WORK)
    assert await name() == "fix/login · Add a retry"
    await ada.post("a", task="Nightly build")
    assert await name() == "Nightly build"
    await ada.report("a", title="Fix the timeout")
    assert await name() == "Fix the timeout"
    await ada.post("a", goal="Ship")
    assert await name() == "Ship"
    await ada.act("a", "name", name=" Mine ")
    await ada.report("a", title="Another task")
    await ada.post("a", goal="Another goal")
    assert await name() == "Mine"
    await ada.act("a", "name", name=None)
    assert await name() == "Another goal"


async def test_teammates_and_agents_see_the_branch_and_commit_and_no_title(team):
    ada, bo = Caller(team, "ada"), Caller(team, "bo")
    await ada.report("a", title='Private,"name":', last_prompt="Private", **WORK)
    await ada.post("a", task="Private")
    greeting = (await ada.report("b", question={"greet": True}))["notices"][0]["text"]
    assert 'branch "fix/login", latest commit "Add a retry"' in greeting
    for answer in (
        await bo.call("GET", "/sessions"),
        await bo.call("GET", "/snapshot"),
        await ada.call("GET", "/snapshot?for=agent"),
        await ada.call("POST", "/ops/list_sessions", {}),
    ):
        assert answer["sessions"][0]["name"] == "fix/login · Add a retry"
        assert "private" not in str(answer).lower() + greeting.lower()


async def test_a_given_name_outlasts_a_park_a_night_asleep_and_a_handover(app, ada, clock):
    await ada.report("a")
    await ada.act("a", "name", name="Mine")
    clock.advance(15 * 3600)
    await app.board.roster.sweep()
    await ada.report("a")
    assert (await ada.act("a", "park"))["name"] == "Mine"
    await ada.act("parked:a", "take", session_id="b")
    assert (await ada.row("b"))["name"] == "Mine"


async def test_an_undone_name_does_not_return_with_parked_work(ada):
    await ada.post("a", goal="Ship")
    await ada.act("a", "name", name="Mine")
    await ada.act("a", "park")
    await ada.act("a", "name", name="")
    assert (await ada.post("a", current_step="Back"))["name"] == "Ship"


@pytest.mark.parametrize(
    ("owner", "body", "status"),
    [("bo", {"name": "Theirs"}, 404), ("ada", {}, 400), ("ada", {"name": "x" * 201}, 400)],
)
async def test_a_refused_renaming_changes_nothing(team, owner, body, status):
    ada = Caller(team, "ada")
    row = await ada.post("a", goal="Ship")
    await Caller(team, owner).act("a", "name", status, **body)
    assert await ada.row("a") == row


async def test_a_timeline_has_its_rows_name(ada):
    async def name():
        return (await ada.call("GET", "/timelines"))["timelines"][0]["name"]

    await ada.report("a")
    await ada.act("a", "timeline", about={"agent": "codex", "repo": "api"})
    await ada.act("a", "name", name="Mine")
    assert await name() == "Mine"
    await ada.report("a", ended=True)
    assert await name() == "codex in api"
