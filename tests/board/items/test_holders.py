import asyncio

from tests.support.items import A, Party


async def test_one_of_many_claimants_wins(app, person):
    id = await person.add()

    async def claim(number):
        caller = Party(app).caller
        body = {"id": id, "session_id": f"s{number}"}
        return await caller.client.post("/ops/claim_item", json=body, headers=caller.headers)

    responses = await asyncio.gather(*map(claim, range(32)))
    assert sorted(response.status_code for response in responses) == [200] + [409] * 31


async def test_an_item_shows_in_its_holders_claims_until_it_is_let_go(ada, author, id):
    assert (await ada.row("author"))["claims"] == [f"item #{id}"]
    assert (await author.release_item(id))["state"] == "executing"
    assert (await ada.row("author"))["claims"] == []


async def test_park_and_resume_move_the_item(ada, author, other, id):
    await ada.act("author", "park")
    assert "holder" in await other.refused("claim_item", id)
    await ada.act("parked:author", "take", session_id="other")
    await other.record_artifact(id, kind="commit", sha=A)
    lacks = await author.refused("record_artifact", id, kind="commit", sha=A)
    assert 'taken from you by session "other"' in lacks["holder"]


async def test_a_step_that_says_claimed_takes_nothing(ada, person, id):
    await ada.call("DELETE", "/sessions/author", status=204)
    await ada.post("other", current_step=f"CLAIMED: item #{id}")
    assert (await person.note(id, text="x"))["holder"]["session_id"] == "author"


async def test_a_holder_that_has_been_offline_for_half_an_hour_yields(app, ada, clock, other, id):
    await ada.report("author")
    clock.advance(29 * 60)
    await app.board.roster.sweep()
    assert await other.refused("claim_item", id)
    clock.advance(2 * 60)
    await other.claim_item(id)
    assert [row["claims"] for row in (await ada.rows()).values()] == [[], [f"item #{id}"]]


async def test_expiry_of_presence_never_touches_an_item(app, ada, clock, person, author, id):
    await author.submit(id)
    before = await person.get_item(id)
    clock.advance(20 * 86400)
    await app.board.roster.sweep()
    assert await ada.rows() == {}
    assert await person.get_item(id) == before
    await author.claim_item(id)
    assert (await ada.row("author"))["claims"] == [f"item #{id}"]
