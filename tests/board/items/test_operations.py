import asyncio
import contextlib
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from board.items.demo import populate
from board.items.operations.registry import OPERATIONS, Audience
from board.items.reference import reference
from board.items.tools import schema_of
from board.storage import database
from tests.support.app import Caller, app_with
from tests.support.items import REPO, A, Party
from tests.support.tools import ROOT
from tests.support.waiting import Clock


def test_the_reference_is_current():
    assert (ROOT / "docs/operations.md").read_text() == reference()


def test_presence_imports_no_items_and_the_server_no_mcp():
    script = (
        "import sys, board.presence.roster, board.web.sessions\n"
        "assert 'board.items' not in sys.modules\n"
        "import board.app\n"
        "assert 'mcp' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


async def test_lists_are_paged_by_priority_and_then_age(person, clock):
    low, first, urgent, second, early, late = [
        await person.add(priority=priority)
        for priority in ("low", "normal", "urgent", "normal", "high", "low")
    ]
    await person.add(repo="github.com/acme/web")
    for id in (early, late):
        clock.advance(1)
        await person.transition(id, to="closed", reason="No")

    async def listed(**request):
        page = await person.list_items(limit=2, **request)
        rest = await listed(**{**request, "cursor": page["cursor"]}) if page["cursor"] else []
        return [item["id"] for item in page["items"]] + rest

    assert await listed(repo=REPO) == [urgent, first, second, low]
    assert await listed(repo="api", state="all") == [urgent, first, second, low, late, early]
    assert await listed(state="closed") == [late, early]


async def test_a_long_text_is_an_excerpt_in_history_and_whole_in_pages(author, id):
    diff = "+ é😀\n" * 9000 + "end"
    number = (await author.record_artifact(id, kind="diff", body=diff))["version"]
    assert len((await author.get_item(id))["history"][-1]["body"]) == 500
    text, offset = "", 0
    while offset is not None:
        piece = await author.get_artifact(id, artifact=number, offset=offset)
        text, offset = text + piece["body"], piece["next_offset"]
    assert text == diff


async def test_a_short_repo_name_means_the_one_identity_that_has_it(ada, person):
    await ada.report("one")
    assert (await person.create_item(title="x", repo="api"))["repo"] == REPO
    assert (await Party(ada.app, "one").create_item(title="x"))["repo"] == REPO
    await ada.report("two", repo_id="github.com/other/api")
    assert "say which" in (await person.create_item(status=400, title="x", repo="api"))["error"]


async def test_owners_see_each_others_items_only_on_a_team(app, team):
    for board, status in ((app, 404), (team, 200)):
        id, bob = await Party(board).add(), Party(board, "s", owner="bob")
        await bob.get_item(id, status)
        await bob.claim_item(id, status)
        await bob.get_artifact(id, status, artifact=1)
        assert len((await bob.list_items())["items"]) == (status == 200)
        await bob.create_item(
            None, 200 if board is team else 400, title="x", repo=REPO, depends_on=[id]
        )


async def test_changes_are_pushed_and_what_waits_on_a_person_is_an_alert(app, ada, person, author):
    news = []
    app.board.alerts.hear_news(lambda _, text: news.append(text))
    async with ada.stream("/stream?repo=api") as stream:
        await stream.next()
        await person.add(repo="github.com/acme/web")
        id = await person.add()
        event, card = await stream.next()
        assert (event, card["id"], card["state"]) == ("item", id, "backlog")

    def waits():
        return [alert.waiting_for for alert in app.board.alerts.seen_by("ada")]

    await author.claim_item(id)
    await author.ask(id, text="Which\nway?")
    assert waits() == ["an answer: Which way?"]
    await person.answer(id, text="Left")
    assert waits() == []
    await author.submit(id)
    assert waits() == ["approval"]
    await person.review(id)
    assert waits() == []
    await person.record_artifact(id, kind="merge", sha=A)
    await person.transition(id, to="merged")
    await person.transition(id, to="merged")
    assert news == [f"Merged in api: #{id} Fix login"]


async def test_an_older_database_opens_whole_and_items_survive_a_restart(clock, tmp_path):
    path = str(tmp_path / "board.db")
    with closing(sqlite3.connect(path)) as older:
        older.executescript((ROOT / "tests/formats/2.sql").read_text("utf-8"))
    async with app_with(clock, standup_db_path=path) as app:
        assert (await Caller(app).row("a"))["goal"] == "Fix the 登录"
        author = Party(app, "author")
        id = await author.add()
        await author.claim_item(id)
        await author.submit(id)
        await Party(app, person=True).configure_repo(repo=REPO, enforce=True)
        assert await app.board.database.read("PRAGMA synchronous") == [(2,)]
        before = await author.get_item(id)
    async with app_with(clock, standup_db_path=path) as app:
        author = Party(app, "author")
        assert await author.get_item(id) == before
        assert len(app.board.alerts.seen_by("ada")) == 1
        assert (await author.check_hook(action="push"))["deny"]
        assert await author.add() == id + 1


async def test_a_change_that_cannot_be_saved_did_not_happen(clock, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_TIMEOUT", 0.01)
    async with app_with(clock, standup_db_path=str(tmp_path / "board.db")) as app:
        author = Party(app, "author")
        id = await author.add()
        before = await author.claim_item(id)
        with contextlib.closing(sqlite3.connect(tmp_path / "board.db")) as blocker:
            blocker.execute("BEGIN IMMEDIATE")
            await author.record_artifact(id, status=503, kind="commit", sha=A)
        assert (await author.get_item(id))["version"] == before["version"]


async def test_presence_is_in_the_registry_too(author, other):
    await author.post_status(goal="Fix login", repo=REPO, machine="desk")
    await author.claim(item="issue 4")
    await other.claim(status=409, item="Issue 4", repo=REPO, machine="desk")
    [row] = (await other.list_sessions(repo="api"))["sessions"]
    assert (row["goal"], row["claims"]) == ("Fix login", ["issue 4"])
    assert await author.release() == {"released": ["issue 4"]}


async def test_the_demo_fills_several_columns(ada, person):
    await populate(
        lambda path, body: person.caller.call("POST", path, body),
        lambda path, body: ada.call("POST", path, body),
        REPO,
    )
    assert len((await person.overview())["states"]) == 5


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"title": " "}, "title"),
        ({"title": "x" * 201}, "title"),
        ({"title": "\ud800"}, "title"),
        ({"body": "x" * 20_001}, "body"),
        ({"priority": 1}, "priority"),
        ({"depends_on": [2**70]}, "depends_on"),
        ({"state": "merged"}, "state"),
        ({"repo": None}, "repo"),
    ],
)
async def test_bad_input_is_refused_by_name(person, fields, cause):
    refusal = await person.create_item(status=400, **{"title": "x", "repo": REPO, **fields})
    assert refusal["error"].startswith(cause)


async def test_text_cannot_steer_a_terminal(person):
    made = await person.create_item(repo=REPO, title="a\nb\x1b[2J\u202e", body="c\r\nd\x00")
    assert (made["title"], made["body"]) == ("a b[2J", "c\nd")


def _values(field):
    usual = {
        "string": st.sampled_from([A, REPO, "author", "/", "1-1", ""]) | st.text(max_size=5),
        "integer": st.sampled_from([1, 1, 1, 2, 0, 2**40 - 1, 2**64]),
        "boolean": st.booleans(),
        "array": st.lists(st.integers(0, 3) | st.just("x"), max_size=2),
    }[field["type"]]
    usual = st.sampled_from(field["enum"]) if "enum" in field else usual
    return st.integers(0, 19).flatmap(lambda n: usual if n else st.sampled_from([None, {}, 1.5]))


def _requests(operation):
    schema = schema_of(operation)
    fields = {name: _values(field) for name, field in schema["properties"].items()}
    required = {name: fields.pop(name) for name in schema["required"]}
    return st.tuples(st.just(operation), st.fixed_dictionaries(required, optional=fields))


@settings(max_examples=12)
@given(st.lists(st.one_of(*map(_requests, OPERATIONS.values())), min_size=25, max_size=25))
def test_no_request_makes_the_board_fail(requests):
    async def play():
        async with app_with(Clock()) as app:
            agent, person = Party(app, "author"), Party(app, person=True)
            await agent.claim_item(await agent.add())
            for operation, body in requests:
                caller = (person if operation.audience is Audience.PERSON else agent).caller
                path = f"/ops/{operation.name}"
                response = await caller.client.post(path, json=body, headers=caller.headers)
                assert response.status_code < 500, (operation.name, body)

    asyncio.run(play())
