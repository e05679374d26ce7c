"""The client's types of the board's answers, held against what a board sends."""

import pytest

from board.alerts import Alert
from board.timeline import inputs as timeline
from standup_client.api import access, feed, rows, timelines
from standup_client.api.records import read
from standup_client.base.errors import Unconfirmed
from standup_client.commands.claims import Held, Released
from tests.support.app import Caller, app_with

TOKENS = {"input": 1, "output": 2, "cache_read": 3, "cache_write": 4}


def assert_sent(record, answer):
    """Each field of the record, and of those within it, is in the answer and has its type."""

    def compare(value, sent):
        if hasattr(value, "_fields"):
            assert set(value._fields) - {"raw"} <= sent.keys(), type(value).__name__
            for name in set(value._fields) - {"raw"}:
                if sent[name] is not None:
                    compare(getattr(value, name), sent[name])
        elif isinstance(value, tuple):
            for pair in zip(value, sent, strict=True):
                compare(*pair)
        else:
            assert value == sent

    compare(read(record, answer), answer)


async def test_the_client_reads_a_snapshot_and_its_rows_as_they_are_sent(app, ada):
    work = {"active_pr": {"number": 7}, "subagents": [{"agent_id": "1"}], "files": {"x": ""}}
    await ada.report("a", **work)
    await ada.report("b", **work)
    await ada.act("a", "park", handoff={"reason": "limit", "dirty": 1, "left_behind": ["y"]})
    app.board.alerts.put(Alert("item 1", "ada", "api", "api", "Ship", "review", 1, ""))
    snapshot = await ada.call("GET", "/snapshot")
    assert_sent(feed.BoardSnapshot, snapshot)
    assert_sent(rows.Listing, snapshot)
    assert snapshot["counts"].keys() == set(feed.Counts._fields)
    first, _, parked = snapshot["sessions"]
    assert all((first["overlaps"], first["subagents"], parked["handoff"], snapshot["alerts"]))
    for row in (first, parked):
        for record in (rows.Row, rows.Files, Held):
            assert_sent(record, row)
        assert read(rows.Row, row).raw == row
    assert_sent(Released, await ada.act("a", "release"))


async def test_the_client_reads_each_event_of_the_stream_as_it_is_sent(app, ada):
    unheard = dict(feed.EVENTS)

    async def hear(*names):
        for name in names:
            event, data = await stream.next()
            assert event == name
            assert_sent(feed.EVENTS[name], data)
            unheard.pop(name, None)

    async with ada.stream() as stream:
        await hear("snapshot")
        await ada.post("a")
        await hear("session", "counts")
        await ada.call("DELETE", "/sessions/a", status=204)
        await hear("gone", "counts")
        app.board.alerts.put(Alert("item 1", "ada", "api", "api", "Ship", "review", 1, ""))
        await hear("alert", "counts")
        app.board.alerts.clear("ada", "item 1")
        app.board.hub.ping()
        await hear("alert_gone", "counts", "ping")
    assert unheard == {}


async def test_the_client_reads_a_timeline_as_it_is_sent(ada):
    texts = dict.fromkeys(["text", "label", "call", "tool", "path", "beat"], "x")
    numbers = dict.fromkeys(["at", "words", "step", "seconds"], 1)
    event = {"id": "1", "kind": "tool", "agent": "", "ok": False, "tokens": TOKENS}
    event.update(texts | numbers)
    assert event.keys() == timeline.Event.model_fields.keys()
    upload = {"about": {"tokens": TOKENS}, "agents": [{"tokens": TOKENS}], "events": [event]}
    await ada.act("a", "timeline", **upload)
    page = await ada.call("GET", "/sessions/a/timeline")
    assert_sent(timelines.TimelinePage, page)
    assert_sent(timelines.TimelineAgent, page["agents"][0])
    assert_sent(timelines.TimelineEvent, page["events"][0])


async def test_the_client_reads_who_has_access_as_it_is_sent(clock):
    async with app_with(clock) as app:
        host, bo = Caller(app, "local", person=True), Caller(app, "bo")
        assert_sent(access.BoardConfig, await bo.call("GET", "/config"))
        invite = await host.call("POST", "/auth/invites", {"owner": "bo"})
        redemption = {"code": invite["machine_code"], "machine": "desk"}
        grant = await bo.call("POST", "/auth/code", redemption)
        assert read(access.Grant, grant)[:2] == (grant["token"], "bo")
        assert_sent(access.RefusedCode, await bo.call("POST", "/auth/code", redemption, 401))
        people = await host.call("GET", "/auth/people")
        assert any(person["machines"] for person in people["people"])
        assert_sent(access.People, people)
        assert_sent(access.Removal, await host.call("POST", "/auth/removals", {"owner": "bo"}))


def test_an_answer_of_another_shape_is_refused_with_the_field_named():
    with pytest.raises(Unconfirmed, match="claims: must be a list"):
        read(rows.Row, {"owner": "ada", "session_id": "a", "claims": 3})
