"""What a removed person leaves behind blocks nobody."""

from tests.support.app import Caller
from tests.support.items import REPO, Party
from tests.support.visitor import signed_in


async def remove_ada(app):
    host = await signed_in(app, "local")
    assert (await host.post("/auth/removals", {"owner": "ada"})).status_code == 200


async def test_a_removed_persons_rows_go_and_what_they_held_is_free(restarted):
    async with restarted(standup_team=True) as app:
        ada, bob = Caller(app, "ada"), Caller(app, "bob")
        await bob.report("b")
        await bob.act("b", "claim", item="bob's")
        ids = []
        for session_id in ("running", "resting"):
            await ada.report(session_id)
            await ada.act(session_id, "claim", item=session_id)
            ids.append(await Party(app, session_id).add())
            await Party(app, session_id).claim_item(ids[-1])
        await ada.act("resting", "park", handoff={})

        await remove_ada(app)
        assert {key: row["claims"] for key, row in (await bob.rows()).items()} == {"b": ["bob's"]}
        await bob.act("b", "claim", item="running")
        await Party(app, "b", "bob").claim_item(ids[0])

    async with restarted(standup_team=True) as app:
        bob = Caller(app, "bob")
        assert list(await bob.rows()) == ["b"]
        await bob.act("b", "claim", item="resting")
        item = await Party(app, "b", "bob").get_item(ids[1])
        assert (item["state"], item["holder"]) == ("executing", None)


async def test_a_removed_persons_runner_lets_go_of_its_item(team):
    ada, bob = Party(team, person=True), Party(team, "b", "bob")
    id = await ada.add()
    await ada.transition(id, to="ready")
    await Party(team).next_job(runner="runner:desk", repo=REPO, machine="desk")
    assert (await bob.get_item(id))["run"]

    await remove_ada(team)
    item = await bob.get_item(id)
    assert (item["holder"], item["run"], item["started_by"]) == (None, None, None)
    await bob.claim_item(id)
