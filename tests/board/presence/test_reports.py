from tests.support.app import Caller, app_with


async def test_a_report_leaves_the_narrative_and_claims_alone(ada):
    await ada.post("a", goal="Ship")
    await ada.act("a", "claim", item="x")
    await ada.report("a", activity="Bash", goal="Not a relay's to say")
    row = await ada.row("a")
    assert (row["goal"], row["current_step"], row["claims"], row["activity"]) == (
        "Ship",
        "CLAIMED: x",
        ["x"],
        "Bash",
    )


async def test_a_new_prompt_revives_done_and_tool_events_do_not(ada):
    await ada.report("a", turn="1")
    await ada.post("a", type="done")
    await ada.report("a", turn="1", worked=True, activity="Bash")
    assert (await ada.row("a"))["state"] == "done"
    await ada.report("a", turn="2")
    assert (await ada.row("a"))["state"] == "working"


async def test_a_status_revives_done_and_a_bare_heartbeat_does_not(ada):
    await ada.post("a", type="done", current_step="Merged")
    assert (await ada.post("a"))["type"] == "done"
    assert (await ada.post("a", current_step="One more thing"))["type"] == "agent"


async def test_a_repeated_batch_changes_nothing_and_an_overtaken_one_revives_nothing(ada):
    first = await ada.report("a", seq=5, question={"greet": True})
    rows = await ada.rows()
    assert await ada.report("a", seq=5, question={"greet": True}) == first
    assert await ada.rows() == rows
    await ada.report("a", seq=7, ended=True)
    await ada.report("a", seq=6)
    assert await ada.rows() == {}


async def test_a_report_without_files_keeps_the_last_ones(ada):
    await ada.report("a", files={"a.py": "1"})
    await ada.report("a")
    assert (await ada.row("a"))["files"] == ["a.py"]
    await ada.report("a", files={})
    assert (await ada.row("a"))["files"] == []


async def test_a_relay_that_only_found_a_session_yields_to_the_one_with_its_hooks(ada):
    await ada.report("a", activity="Bash")
    await ada.report("a", discovered=True, ended=True)
    assert (await ada.row("a"))["activity"] == "Bash"


async def test_a_vouched_row_outlives_even_a_short_ttl(clock):
    async with app_with(clock, standup_ttl_seconds=5) as app:
        ada = Caller(app)
        await ada.report("vouched")
        await ada.report("editor", vouched=False)
        clock.advance(15)
        await app.board.roster.sweep()
        assert list(await ada.rows()) == ["vouched"]
