import asyncio
import sqlite3
from contextlib import closing

import pytest

from tests.support.app import Caller, app_with
from tests.support.faults import refusing_writes
from tests.support.items import REPO, A, Party
from tests.support.tools import ROOT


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


async def holder_of(person, id):
    holder = (await person.get_item(id))["holder"]
    return holder and holder["session_id"]


async def shown_on(caller, id):
    return [name for name, row in (await caller.rows()).items() if f"item #{id}" in row["claims"]]


@pytest.mark.parametrize("repo_id", [REPO, "github.com/acme/web"])
async def test_a_plain_claim_of_an_items_name_never_takes_the_item(ada, person, id, repo_id):
    await ada.call("DELETE", "/sessions/author", status=204)
    await ada.report("other", repo_id=repo_id)
    await ada.act("other", "claim", item=f"item #{id}")
    assert (await person.note(id, text="x"))["holder"]["session_id"] == "author"


async def test_a_plain_claim_of_a_held_items_name_is_refused(ada, id):
    await ada.report("other")
    refusal = await ada.act("other", "claim", 409, item=f"Item #{id}")
    assert refusal["holder"]["session_id"] == "author"


@pytest.mark.parametrize("table", ["sessions", "items"])
async def test_a_claim_that_cannot_be_written_whole_is_not_made(app, ada, person, author, table):
    id = await person.add()
    async with refusing_writes(app, table):
        await author.claim_item(id, status=503)
    assert (await holder_of(person, id), await ada.rows()) == (None, {})
    await author.claim_item(id)
    assert await shown_on(ada, id) == ["author"]


@pytest.mark.parametrize("table", ["sessions", "items"])
async def test_a_resume_that_cannot_be_written_whole_leaves_it_parked(app, ada, person, id, table):
    await ada.act("author", "park")
    async with refusing_writes(app, table):
        await ada.act("parked:author", "take", 503, session_id="other")
    assert (await holder_of(person, id), await shown_on(ada, id)) == ("author", ["parked:author"])
    taken = await ada.act("parked:author", "take", session_id="other")
    assert taken["claims"] == [f"item #{id}"]
    assert (await holder_of(person, id), await shown_on(ada, id)) == ("other", ["other"])


async def test_releasing_every_claim_lets_go_of_the_item_too(ada, person, id):
    assert await ada.act("author", "release", item="x") == {"released": []}
    assert await ada.act("author", "release") == {"released": [f"item #{id}"]}
    assert (await holder_of(person, id), await shown_on(ada, id)) == (None, [])


async def test_the_release_tool_lets_go_of_an_item(person, author, id):
    assert await author.release(item=f"item #{id}") == {"released": [f"item #{id}"]}
    assert await holder_of(person, id) is None


async def test_a_session_that_is_done_yields_its_item(ada, person, other, id):
    await ada.post("author", type="done")
    assert await shown_on(ada, id) == []
    await other.claim_item(id)
    await ada.post("author", goal="Back again")
    assert await shown_on(ada, id) == ["other"]


async def test_a_subagents_item_is_resumed_with_its_parents_work(app, ada, person):
    id = await person.add()
    await ada.report("a")
    await ada.post("a:docs", parent_session_id="a")
    await Party(app, "a:docs").claim_item(id)
    await ada.report("a", ended=True, park={"reason": "usage limit"})
    assert await shown_on(ada, id) == ["parked:a"]
    await ada.act("parked:a", "take", session_id="heir")
    assert await holder_of(person, id) == "heir"


async def test_an_agent_is_greeted_with_the_items_that_it_and_others_hold(ada, id):
    [own] = (await ada.report("author", question={"greet": True}))["notices"]
    [others] = (await ada.report("other", question={"greet": True}))["notices"]
    assert f'You hold "item #{id}"' in own["text"]
    assert f'holds "item #{id}"' in others["text"]


async def test_an_item_is_still_held_after_a_restart(clock, tmp_path):
    path = str(tmp_path / "standup.db")
    async with app_with(clock, standup_db_path=path) as app:
        id = await Party(app).add()
        await Party(app, "author").claim_item(id)
    async with app_with(clock, standup_db_path=path) as app:
        assert await shown_on(Caller(app), id) == ["author"]
        assert "holder" in await Party(app, "other").refused("claim_item", id)


async def test_an_item_that_the_first_release_stored_as_a_claim_can_be_let_go(clock, tmp_path):
    path = tmp_path / "standup.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript((ROOT / "tests/formats/3.sql").read_text("utf-8"))
    async with app_with(clock, standup_db_path=str(path)) as app:
        assert await shown_on(Caller(app), 1) == ["b"]
        await Party(app, "b").release_item(1)
        assert await shown_on(Caller(app), 1) == []
