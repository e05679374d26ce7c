"""Sessions whose machine slept, lost power or was restored from a backup."""

import pytest

HOUR = 3600
PLACE = {"machine": "desk", "repo": "api", "repo_id": "github.com/acme/api"}


@pytest.fixture
def later(app, clock):
    async def later(seconds):
        clock.advance(seconds)
        await app.board.roster.sweep()

    return later


async def send(caller, *session_ids, home="home", machine="desk", **batch):
    reports = [{"session_id": name, "vouched": True, **PLACE} for name in session_ids]
    sender = {"relay": f"{machine} {home}", "seq": 1, "machine": machine, "home": home}
    await caller.call("POST", "/events", {**sender, "sessions": reports, **batch})


async def claim_as_subagent(caller, item):
    await caller.act("a:tests", "claim", item=item, parent_session_id="a", **PLACE)


async def test_a_session_that_its_relay_no_longer_has_goes_and_blocks_no_claim(ada):
    await send(ada, "a", "b")
    await ada.act("a", "claim", item="x")
    await claim_as_subagent(ada, "y")
    await send(ada, roll_call=["b"])
    assert list(await ada.rows()) == ["b"]
    await ada.act("b", "claim", item="x")
    await ada.act("b", "claim", item="y")


async def test_a_roll_call_spares_other_relays_rows_scripts_rows_and_parked_work(ada):
    await send(ada, "in a container", home="another")
    await send(ada, "on the laptop", machine="laptop")
    await send(ada, "a")
    await ada.act("a", "park")
    await ada.post("script")
    await send(ada, "new", roll_call=[])
    spared = {"in a container", "on the laptop", "parked:a", "script", "new"}
    assert set(await ada.rows()) == spared


async def test_a_session_that_missed_a_roll_call_gets_its_goal_back(ada):
    await send(ada, "a")
    await ada.post("a", goal="Ship")
    await send(ada, roll_call=[])
    assert await ada.rows() == {}
    await send(ada, "a")
    assert (await ada.row("a"))["goal"] == "Ship"


async def test_a_session_on_a_silent_machine_is_announced_as_offline(ada, later):
    await ada.report("a", path="/work", files={"x.py": "1"}, edited=["x.py"])
    await ada.post("a:tests", parent_session_id="a", path="/work")
    await later(2 * HOUR)
    question = {"greet": True, "touches": [{"path": "x.py"}]}
    greeting, warning = (await ada.report("b", path="/work", question=question))["notices"]
    assert "WARNING" not in greeting["text"]
    assert "No other session is live in this repo." in greeting["text"]
    labels = [line.partition(":")[0] for line in greeting["text"].splitlines()[1:]]
    assert labels == ["- Offline for 2 h"] * 2
    assert warning["text"].endswith("offline for 2 h")


async def test_a_session_that_was_done_is_still_done_after_a_night_asleep(ada, later):
    await ada.report("a", turn="1")
    await ada.post("a", type="done")
    await later(15 * HOUR)
    assert await ada.rows() == {}
    await ada.report("a", turn="1")
    assert (await ada.row("a"))["state"] == "done"


@pytest.mark.parametrize("first", ["parent", "subagent"])
async def test_a_subagent_has_its_claim_after_a_night_asleep(ada, later, first):
    await ada.report("a")
    await claim_as_subagent(ada, "x")
    await later(15 * HOUR)
    assert await ada.rows() == {}
    if first == "subagent":
        await ada.post("a:tests", parent_session_id="a", current_step="Awake")
        await later(1)
    await ada.report("a")
    await later(1)
    assert (await ada.row("a:tests"))["claims"] == ["x"]


async def test_a_goodbye_after_a_night_asleep_ends_the_subagents_too(app, ada, later):
    await ada.report("a")
    await claim_as_subagent(ada, "x")
    await later(15 * HOUR)
    await ada.call("DELETE", "/sessions/a", status=204)
    assert await app.board.database.read("SELECT * FROM sessions") == []


@pytest.mark.parametrize("first", ["status", "claim", "release"])
async def test_a_verb_that_comes_before_the_relays_report_keeps_the_goal(ada, later, first):
    await ada.report("a")
    await ada.act("a", "claim", item="x")
    await ada.post("a", goal="Ship")
    await later(15 * HOUR)
    if first == "status":
        await ada.post("a", current_step="Awake")
    elif first == "claim":
        await ada.act("a", "claim", item="x", **PLACE)
    else:
        assert await ada.act("a", "release") == {"released": ["x"]}
    await ada.report("a")
    row = await ada.row("a")
    assert (row["goal"], row["claims"]) == ("Ship", [] if first == "release" else ["x"])


async def test_a_posted_question_waits_until_it_is_answered(ada, later):
    await ada.post("a", state="needs_you", waiting_for="a password")
    await later(HOUR)
    row = await ada.row("a")
    assert (row["state"], row["waiting_for"]) == ("needs_you", "a password")


async def test_a_question_that_is_posted_again_is_a_new_one(ada, later, clock):
    await ada.post("a", state="needs_you", waiting_for="a password")
    await later(HOUR)
    row = await ada.post("a", state="needs_you")
    assert (row["waiting_for"], row["state_since"]) == (None, clock())
