import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from board.timeline import archive
from board.timeline.demo import delegation
from board.timeline.inputs import Agent, Event, TimelineDetails
from tests.support.app import Caller, app_with

PATH = "/sessions/s/timeline"
TTL = 43200


def said(number, **fields):
    return {"id": f"e{number}", "kind": "say", "at": number, **fields}


async def send(caller, *events, path=PATH, status=200, **upload):
    return await caller.call("POST", path, {"events": events, **upload}, status)


async def ids(caller, query=""):
    return [event["id"] for event in (await caller.call("GET", PATH + query))["events"]]


async def listed(caller):
    timelines = (await caller.call("GET", "/timelines"))["timelines"]
    return {timeline["session_id"]: timeline["state"] for timeline in timelines}


async def test_events_come_back_in_order_of_time_whatever_order_they_came_in(ada):
    await send(ada, said(3))
    await send(ada, said(1), said(2))
    assert await ids(ada) == ["e1", "e2", "e3"]


async def test_a_repeat_is_no_news_and_a_change_is(ada):
    await send(ada, said(1), said(2), agents=[{"id": "a"}])
    cursor = (await ada.call("GET", PATH))["next"]
    await send(ada, said(1), said(2, words=5), agents=[{"id": "a"}])
    page = await ada.call("GET", f"{PATH}?after={cursor}")
    assert (page["events"], page["agents"]) == ([said(2, words=5, agent="")], [])
    assert await ids(ada) == ["e1", "e2"]


async def test_pages_hold_the_newest_5000_events_once_each(ada):
    for start in (5000, 0, 1000, 2000, 3000, 4000):
        await send(ada, *map(said, range(start, start + 1000)))
    found, page = [], {"next": 0, "more": True}
    while page["more"]:
        page = await ada.call("GET", f"{PATH}?after={page['next']}&limit=1500")
        assert len(page["events"]) <= 1500
        found += [event["at"] for event in page["events"]]
    assert sorted(found) == list(range(1000, 6000))


async def test_a_reset_replaces_everything_and_changes_the_epoch(ada):
    first = await send(ada, said(1), agents=[{"id": "a"}])
    assert await send(ada, said(2)) == first
    assert await send(ada, said(3), reset=True) != first
    page = await ada.call("GET", PATH)
    assert (len(page["events"]), page["agents"]) == (1, [])


async def test_a_teammate_sees_the_row_and_nothing_of_its_timeline(team):
    ada, bob = Caller(team, "ada"), Caller(team, "bob")
    await ada.post("s")
    await send(ada, said(1))
    assert "s" in await bob.rows()
    await bob.call("GET", PATH, status=404)
    assert await listed(bob) == {}
    await send(bob, said(2), reset=True)
    assert await ids(ada) == ["e1"]


@pytest.mark.parametrize("path", ["/timelines", PATH, f"{PATH}/stream"])
async def test_a_stranger_is_refused(ada, path):
    ada.headers = {}
    await ada.call("GET", path, status=401)


async def test_only_those_who_look_at_a_timeline_are_told_of_it(team):
    ada, bob = Caller(team, "ada"), Caller(team, "bob")
    async with (
        ada.stream(f"{PATH}/stream") as looking,
        ada.stream("/sessions/other/timeline/stream") as elsewhere,
        bob.stream(f"{PATH}/stream") as teammate,
        ada.stream() as roster,
    ):
        for stream in (looking, elsewhere, teammate, roster):
            await stream.next()
        await send(ada, said(1))
        assert (await looking.next())[0] == "changed"
        team.board.hub.ping()
        for stream in (elsewhere, teammate, roster):
            assert (await stream.next())[0] == "ping"


async def test_a_timeline_lasts_for_the_ttl_from_its_sessions_end(app, ada, clock):
    sweep = app.extensions["timeline"].sweep
    await send(ada, said(1))
    clock.advance(TTL - 1)
    await ada.report("s")
    clock.advance(10)
    await sweep()
    assert await listed(ada) == {"s": "working"}

    async with ada.stream(f"{PATH}/stream") as stream:
        await stream.next()
        await ada.call("DELETE", "/sessions/s", status=204)
        assert (await stream.next())[0] == "changed"
    clock.advance(TTL - 1)
    await sweep()
    assert await listed(ada) == {"s": "ended"}

    clock.advance(61)
    assert await listed(ada) == {}
    await ada.call("GET", PATH, status=404)
    await sweep()
    assert await app.board.database.read("SELECT * FROM timeline_events") == []


async def test_the_oldest_ended_timelines_make_room(ada, clock, monkeypatch):
    monkeypatch.setattr(archive, "MAX_TIMELINES", 2)
    await ada.post("live")
    for name in ("live", "a", "b", "c"):
        clock.advance(1)
        await send(ada, said(1), path=f"/sessions/{name}/timeline")
    assert list(await listed(ada)) == ["live", "c", "b"]


async def test_timelines_outlast_a_restart(clock, tmp_path):
    path = str(tmp_path / "board.db")
    async with app_with(clock, standup_db_path=path) as app:
        receipt = await send(Caller(app), said(1))
    async with app_with(clock, standup_db_path=path) as app:
        assert await send(Caller(app), said(2)) == receipt
        assert await ids(Caller(app)) == ["e1", "e2"]


async def test_a_machines_wrong_clock_is_noted(ada, clock):
    await send(ada, said(1), sent_at=clock.now - 600)
    assert (await ada.call("GET", PATH))["skew"] == 600


async def test_text_keeps_its_lines_and_loses_its_controls(ada):
    await send(ada, said(1, text="a\n\x1b[2Jb\u202e", label="c\nd"))
    [event] = (await ada.call("GET", PATH))["events"]
    assert (event["text"], event["label"]) == ("a\n[2Jb", "c d")


async def test_bad_input_is_refused_by_name_and_changes_nothing(ada):
    for event, field in (
        (said(2, kind="dance"), "kind"),
        (said(2, text="x" * 10_001), "text"),
        (said(2, text="\ud800"), "text"),
        (said(2, at=float("inf")), "at"),
    ):
        assert f"events.1.{field}" in (await send(ada, said(1), event, status=400))["error"]
    assert "events" in (await send(ada, *map(said, range(1001)), status=400))["error"]
    await send(ada, said(1), path=f"/sessions/{'x' * 201}/timeline", status=400)
    for query in ("after=x", "after=-1", f"after={2**64}", "limit=0", "limit=5001"):
        assert query[:5] in (await ada.call("GET", f"{PATH}?{query}", status=400))["error"]
    assert await listed(ada) == {}


_VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)


def _objects(model):
    return st.dictionaries(st.sampled_from(list(model.model_fields)), _VALUES, max_size=2)


@settings(max_examples=60)
@given(about=_objects(TimelineDetails), agent=_objects(Agent), event=_objects(Event))
async def test_no_upload_breaks_the_board(ada, about, agent, event):
    for upload in ({"about": about}, {"agents": [agent]}, {"events": [{**said(1), **event}]}):
        response = await ada.client.post(PATH, json=upload, headers=ada.headers)
        assert response.status_code in (200, 400)
    await listed(ada)


async def test_the_demo_plays_a_nested_delegation_up_to_the_present(ada, clock):
    for wait, path, upload in delegation("s", clock.now):
        clock.advance(wait)
        assert all(event["at"] < clock.now + 1 for event in upload["events"])
        await ada.call("POST", path, upload)
    page = await ada.call("GET", PATH)
    subagents = [agent for agent in page["agents"] if agent["id"]]
    for kind in ("order", "report"):
        calls = {(e["agent"], e["call"]) for e in page["events"] if e["kind"] == kind}
        assert calls == {(agent["parent"], agent["call"]) for agent in subagents}
    assert any(agent["parent"] for agent in subagents)
    assert any(agent["background"] for agent in subagents)


@pytest.mark.parametrize(
    ("before", "after", "kept"),
    [
        ({"share": "full"}, {"share": "summary"}, False),
        ({"share": "facts"}, {"share": "full"}, True),
        ({"source": "hooks"}, {"source": "transcript"}, False),
        ({"source": "transcript"}, {"source": "hooks"}, True),
    ],
)
async def test_a_lower_level_or_a_found_transcript_replaces_what_an_earlier_relay_sent(
    ada, before, after, kept
):
    await send(ada, said(1), about=before)
    await send(ada, said(2), about=after)
    assert await ids(ada) == ["e1"] * kept + ["e2"]
