"""These walk the app's route table, so they cover routes that are added after them."""

import asyncio
import itertools
import re

import pytest

from board.web.context import board, caller, json_response
from tests.support.app import Caller, app_with
from tests.support.waiting import Clock
from tests.support.walk import Call, attempt, everything, fetch, routes

IDS = ["shared", "parked:shared", "1"]
REPO = {"repo": "github.com/acme/api", "repo_id": "github.com/acme/api"}
OPEN = re.compile(r"/(|healthz|config|static/.*|auth/(link|code|login|callback|exchange|logout))")


@pytest.fixture(scope="module")
def calls():
    async def find():
        async with app_with(Clock()) as app:
            return await everything(Caller(app), IDS)

    return asyncio.run(find())


def fields(public, private):
    """Something for any route to accept. Every owner uses the same ids, repo, file and claim."""
    work = {"session_id": "shared", "path": "/work", "active_branch": public, **REPO}
    words = dict.fromkeys(
        ["machine", "goal", "current_step", "name", "label", "body", "text"], public
    )
    personal = {"last_prompt": private, "title": private, "task": private}
    question = {"greet": True, "touches": [{"path": "a.py", "digest": "other"}]}
    report = {**work, **personal, "files": {"a.py": public}, "question": question}
    return {
        **work,
        **words,
        **personal,
        "id": 1,
        "item": "issue 7",
        "agent_id": "1",
        "files": ["a.py"],
        "relay": "r",
        "seq": 1,
        "sessions": [report],
        "artifact": 1,
        "kind": "plan",
        "to": "ready",
        "runner": "r",
        "about": {"title": private, "share": "full"},
        "events": [{"id": "1", "kind": "user", "at": 1, "text": private}],
    }


async def work(app, calls, public, private):
    """Ada writes through every route that takes a write. Twice, for those that need another's."""
    for call in 2 * [call for call in calls if call.method == "POST" and "parked" not in call.path]:
        if not call.path.endswith("/release"):
            await attempt(Caller(app, "ada"), call, fields(public, private))
    ada = Caller(app, "ada")
    await ada.act("shared", "claim", item="issue 7")
    await ada.act("shared", "park")


async def probe(app, calls):
    """What strangers are told. Each call has a new one, whom no earlier call has changed."""
    answers, about_ada = [], {**fields("eve's", "eve's"), "owner": "ada"}
    for number, (call, person) in enumerate(itertools.product(calls, [False, True])):
        stranger = Caller(app, f"eve{number}", person)
        asked = call._replace(path=f"{call.path}?owner=ada")
        answers.append((call, *await attempt(stranger, asked, about_ada)))
    return answers


async def stored(app, word):
    read = app.board.database.read
    tables = await read("SELECT name FROM sqlite_master WHERE type = 'table'")
    rows = [row for (table,) in tables for row in await read(f"SELECT * FROM {table}")]
    return [row for row in rows if word in repr(row)]


async def leaks(clock, calls, prepare=lambda app: None):
    """The calls that answer strangers differently once Ada has worked on the board."""

    def steady(text):
        return re.sub(r"[\w.-]*\d[\w.-]*", "#", text)  # Serial numbers and random ids.

    async with app_with(clock) as empty, app_with(clock) as busy:
        prepare(empty), prepare(busy)
        await work(busy, calls, "CANARY", "CANARY")
        before = await stored(busy, "CANARY"), await Caller(busy, "ada").rows()
        assert set(before[1]) >= {"shared", "parked:shared"}
        pairs = zip(await probe(empty, calls), await probe(busy, calls), strict=True)
        assert (await stored(busy, "CANARY"), await Caller(busy, "ada").rows()) == before
    return {
        call: text
        for (call, usual_status, usual), (_, status, text) in pairs
        if "CANARY" in text
        or status >= 500
        or (status, steady(text)) != (usual_status, steady(usual))
    }


async def test_no_route_tells_one_owner_anything_of_another_or_lets_them_change_it(clock, calls):
    assert await leaks(clock, calls) == {}


async def test_the_walk_finds_a_new_route_that_only_admits_that_a_row_exists(clock, app, ada):
    async def exists(session_id):
        rows = board().roster.rows("ada")
        return json_response(
            [caller().owner, any(row.session.key[1] == session_id for row in rows)]
        )

    def add_route(app):
        app.add_url_rule("/new/<session_id>", view_func=exists)

    add_route(app)
    rules = [rule for rule in app.url_map.iter_rules() if re.match("/sessions|/new", rule.rule)]
    found = await leaks(clock, await routes(ada, rules, IDS), add_route)
    assert {call.path for call in found} == {f"/new/{id}" for id in IDS}


async def test_only_the_sign_in_routes_answer_without_a_credential(app, calls):
    nobody = Caller(app)
    await work(app, calls, "a", "a")
    nobody.headers = {}
    statuses = {
        call: (await attempt(nobody, call, fields("a", "a")))[0]
        for call in calls
        if not OPEN.fullmatch(call.path)
    }
    assert Call("GET", "/stream") in statuses
    # A name that no route has may be refused before the caller is.
    assert {call for call, status in statuses.items() if status not in (401, 404)} == set()


async def test_an_open_stream_hears_nothing_of_another_owner(app, ada, calls):
    eve = Caller(app, "eve")
    await eve.report("shared", files={"a.py": "eve's"})
    async with eve.stream() as stream:
        await stream.next()
        await work(app, calls, "CANARY", "CANARY")
        await ada.call("DELETE", "/sessions/shared", status=204)
        await eve.post("last")
        event, row = await stream.next()
    assert (event, row["session_id"]) == ("session", "last")


async def test_no_route_or_stream_shows_a_teammate_prompts_titles_or_timelines(team, calls):
    presence = [call for call in calls if call.path.startswith(("/sessions", "/events"))]
    grace, heard = Caller(team, "grace"), []
    async with grace.stream() as stream:
        await stream.next()
        await work(team, presence, "SHARED", "PRIVATE")
        await grace.post("last")
        while not heard or heard[-1].get("session_id") != "last":
            heard.append((await stream.next())[1])
    assert "PRIVATE" in (await fetch(Caller(team, "ada"), Call("GET", "/sessions")))[1]
    told = str(await probe(team, calls))
    for text in (str(heard), told):
        assert "SHARED" in text
        assert "PRIVATE" not in text
