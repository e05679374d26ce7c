import asyncio

from tests.support.app import Caller

HERE = {"machine": "desk", "repo": "api", "repo_id": "github.com/acme/api"}


async def claim(caller, session_id, item, status=200, **where):
    return await caller.act(session_id, "claim", status, item=item, **{**HERE, **where})


async def test_of_many_claimants_one_wins(ada):
    requests = (
        ada.client.post(
            f"/sessions/s{number}/claim", json={**HERE, "item": "x"}, headers=ada.headers
        )
        for number in range(32)
    )
    assert sorted(r.status_code for r in await asyncio.gather(*requests)) == [200] + [409] * 31
    assert len(await ada.rows()) == 1


async def test_a_refusal_names_the_holder_whatever_the_case_and_spacing(ada):
    await ada.post("a", goal="Fix login")
    await claim(ada, "a", "Issue 42")
    refusal = await claim(ada, "b", " ISSUE  42", 409)
    assert refusal["holder"] == {"owner": "ada", "session_id": "a"}
    assert "Fix login" in refusal["error"]
    assert (await claim(ada, "a", "issue42"))["claims"] == ["issue42"]


async def test_claims_are_per_repo_and_stay_with_the_repo(ada):
    await claim(ada, "a", "x")
    await claim(ada, "b", "x", repo_id="github.com/other/api")
    await ada.post("a", repo="web")
    await claim(ada, "c", "x", 409)
    await claim(ada, "d", "x", repo="web", repo_id="github.com/acme/web")


async def test_claim_survives_a_later_status(ada):
    assert (await claim(ada, "a", "x"))["current_step"] == "CLAIMED: x"
    assert (await ada.post("a", current_step="Testing"))["claims"] == ["x"]


async def test_release_done_and_the_sessions_end_each_free_a_claim(ada):
    await claim(ada, "a", "x")
    assert await ada.act("a", "release", item="X") == {"released": ["x"]}
    assert (await ada.row("a"))["current_step"] is None
    await claim(ada, "b", "x")
    await ada.post("b", type="done")
    await claim(ada, "c", "x")
    await ada.call("DELETE", "/sessions/c", status=204)
    await claim(ada, "d", "x")


async def test_a_plain_claimed_step_counts_until_it_changes(ada):
    await ada.post("old", current_step="CLAIMED: x")
    await claim(ada, "a", "x", 409)
    await ada.post("old", current_step="Testing")
    await claim(ada, "a", "x")


async def test_a_claim_yields_after_half_an_hour_offline_and_its_holder_is_told(team, clock):
    ada, bo = Caller(team, "ada"), Caller(team, "bo")
    await ada.report("a")
    await claim(ada, "a:sub", "x", parent_session_id="a")
    await claim(ada, "a", "y")
    clock.advance(29 * 60)
    await claim(bo, "b", "y", 409)
    clock.advance(2 * 60)
    await claim(bo, "b", "x")
    await claim(bo, "b", "y")
    [notice] = (await ada.report("a", question={}))["notices"]
    assert 'your claim on "y" passed to session "b" (of "bo"' in notice["text"]
    assert (await ada.row("a"))["claims"] == []
    assert (await ada.report("a", question={"told": notice["marks"]}))["notices"] == []


async def test_a_claimed_step_does_not_come_back_from_a_parked_row_once_it_has_changed(ada):
    await ada.post("a", current_step="CLAIMED: x")
    await ada.act("a", "park")
    assert (await ada.post("a", current_step="Something else"))["claims"] == []


async def test_a_repos_name_matches_in_any_case(ada):
    await ada.post("script", repo="API", current_step="CLAIMED: x")
    await claim(ada, "a", "x", 409)
    assert list(await ada.rows("?repo=github.com/acme/api")) == ["script"]


async def test_a_claimed_step_never_makes_a_second_holder(ada):
    await claim(ada, "a", "x")
    assert (await ada.post("b", current_step="CLAIMED: X"))["claims"] == []
    await claim(ada, "b", "x", 409)
    await ada.act("a", "park")
    assert (await ada.post("b", current_step="CLAIMED: X"))["claims"] == []
    await ada.act("a", "release")
    assert (await ada.post("b", current_step="CLAIMED: X"))["claims"] == ["X"]
    assert (await ada.post("c", current_step="CLAIMED: x"))["claims"] == []
