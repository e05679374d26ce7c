"""Which repo an item is in."""

import sqlite3
from contextlib import closing

import pytest

from standup_client.git.remotes import identity_of
from tests.support.app import Caller, app_with
from tests.support.faults import refusing_writes
from tests.support.items import REPO, Party
from tests.support.tools import ROOT

LOCAL = "desk:/home/ada/api/.git"
WITH_ORIGIN = {"id": "c", "changed_at": 2, "former_ids": [LOCAL], "has_origin": True}


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:Acme/API.git",
        "ssh://git@ssh.github.com:443/acme/api.git",
        "git@github.com-work:acme/api.git",
        "https://me:p@ss@GitHub.com:443/acme/api.git?token=x",
        "https://gitlab.com/acme/group/api/",
        "git@git.example.com:/srv/api.git",
        "git@ssh.dev.azure.com:v3/acme/shop/api",
        "https://acme@dev.azure.com/acme/shop/_git/api",
        "ssh://git@[::1]:22/api.git",
    ],
)
async def test_a_clone_url_is_the_repo_that_a_clone_of_it_reports(person, url):
    assert (await person.create_item(title="x", repo=url))["repo"] == identity_of(url)
    assert len((await person.list_items(repo=url))["items"]) == 1


async def test_the_address_of_one_of_a_repos_pages_means_the_repo(person):
    item = await person.create_item(title="x", repo="https://github.com/acme/api/issues/7")
    assert item["repo"] == REPO


async def test_a_name_that_two_repos_share_must_be_spelled_out(person, id):
    await person.add(repo="github.com/other/api")
    assert "say which" in (await person.update_item(id, 400, repo="api"))["error"]
    assert (await person.update_item(id, repo="other/api"))["repo"] == "github.com/other/api"


async def test_an_agent_cannot_move_its_item_away_from_enforced_rules(person, author, id):
    await person.configure_repo(repo=REPO, enforce=True)
    assert "repo" in await author.refused("update_item", id, repo="github.com/acme/web")
    await person.update_item(id, repo="github.com/acme/web")
    assert (await person.overview())["repos"][REPO]["enforce"]


async def test_a_runner_keeps_its_job_when_origin_is_added_under_it(app, ada, person):
    runner, asking = Party(app), {"runner": "runner:1", "repo": LOCAL, "machine": "desk"}
    id = await person.add(repo=LOCAL)
    await person.transition(id, to="ready")
    job = (await runner.next_job(**asking))["job"]
    assert "holder" in await person.refused("update_item", id, repo=REPO)
    await ada.report("a", clone=WITH_ORIGIN)
    assert (await person.get_item(id))["repo"] == REPO
    assert await runner.next_job(**asking, running=[job["id"]]) == {"job": None, "cancelled": []}


@pytest.mark.parametrize("table", ["sessions", "items", "item_repos", "clones"])
async def test_a_move_that_cannot_be_written_whole_moves_nothing(app, ada, person, author, table):
    id = await person.add(repo=LOCAL)
    await author.claim_item(id)
    async with refusing_writes(app, table):
        await author.list_items(status=503, repo=REPO, clone=WITH_ORIGIN)
    assert ((await person.get_item(id))["repo"], (await ada.row("author"))["repo_id"]) == (
        LOCAL,
        LOCAL,
    )
    await ada.post("b", repo_id=REPO, clone=WITH_ORIGIN)
    assert (await person.get_item(id))["repo"] == (await ada.row("author"))["repo_id"] == REPO


async def test_a_report_from_before_a_rename_does_not_move_the_items_back(clock, tmp_path):
    path, renamed = str(tmp_path / "standup.db"), "github.com/acme/shop"
    async with app_with(clock, standup_db_path=path) as app:
        id = await Party(app).add()
        await Caller(app).report("a", clone=WITH_ORIGIN)
    async with app_with(clock, standup_db_path=path) as app:
        await Caller(app).post("b", repo_id=renamed, clone={**WITH_ORIGIN, "changed_at": 3})
        await Caller(app).report("a", clone=WITH_ORIGIN)
        assert (await Party(app).get_item(id))["repo"] == renamed


async def test_another_owners_repo_of_the_same_identity_stays_where_it_is(app, ada):
    bo = Party(app, owner="bo")
    id = await bo.add(repo=LOCAL)
    await Party(app).add(repo=LOCAL)
    await ada.report("a", clone=WITH_ORIGIN)
    assert (await bo.get_item(id))["repo"] == LOCAL


@pytest.mark.parametrize("stored", ["https://github.com/acme/api.git", "api", LOCAL])
async def test_items_that_the_first_release_stranded_find_their_repo(clock, tmp_path, stored):
    path = tmp_path / "standup.db"
    with closing(sqlite3.connect(path)) as database:
        script = (ROOT / "tests/formats/3.sql").read_text("utf-8")
        database.executescript(script.replace(REPO, stored))
    async with app_with(clock, standup_db_path=str(path)) as app:
        await Caller(app).report("a", clone=WITH_ORIGIN)
    async with app_with(clock, standup_db_path=str(path)) as app:
        person = Party(app, person=True)
        assert len((await person.list_items(repo=REPO))["items"]) == 2
        assert (await person.overview())["repos"] == {REPO: {"enforce": True, "paused": False}}
