import asyncio
from unittest.mock import ANY

from board.alerts import Alert
from board.auth.signing import Credential, Kind
from board.web import hub
from tests.support.app import Caller


async def test_a_viewer_gets_a_snapshot_then_each_change(app, ada):
    await ada.post("a")
    async with ada.stream() as stream:
        event, snapshot = await stream.next()
        assert (event, snapshot["sessions"]) == ("snapshot", [{**await ada.row("a"), "view": ANY}])
        assert snapshot == await ada.call("GET", "/snapshot")
        row = await ada.post("a", goal="Ship")
        assert await stream.next() == ("session", {**row, "view": ANY})
        await ada.call("DELETE", "/sessions/a", status=204)
        assert await stream.next() == ("gone", {"owner": "ada", "session_id": "a"})
        assert (await stream.next())[0] == "counts"
        app.board.hub.ping()
        assert (await stream.next())[0] == "ping"


async def test_viewers_that_join_during_writes_all_converge(ada):
    async def view():
        async with ada.stream() as stream:
            rows = {row["session_id"]: row for row in (await stream.next())[1]["sessions"]}
            while "last" not in rows:
                event, row = await stream.next()
                if event == "session":
                    rows[row["session_id"]] = row
            return rows

    viewers = []
    for number in range(10):
        viewers.append(asyncio.create_task(view()))
        await asyncio.gather(*(ada.post(f"s{n}", goal=f"{number}" * 2000) for n in range(12)))
    await ada.post("last")
    reloaded = (await ada.call("GET", "/snapshot"))["sessions"]
    assert await asyncio.gather(*viewers) == [{row["session_id"]: row for row in reloaded}] * 10


async def test_a_row_that_leaves_a_viewers_repo_is_gone_for_that_viewer(ada):
    async with ada.stream("/stream?repo=api") as stream:
        await stream.next()
        await ada.post("elsewhere", repo="web")
        await ada.post("a")
        assert (await stream.next())[1]["session_id"] == "a"
        assert (await stream.next())[1]["working"] == 1
        await ada.post("a", repo="web")
        assert (await stream.next())[0] == "gone"


async def test_alerts_are_pushed_and_in_the_snapshot_for_their_owner_alone(app, ada):
    alert = Alert("item 1", "ada", "api", "github.com/acme/api", "Ship", "review", 1, "?view=items")
    sent = {
        **vars(alert),
        "words": "ship review api github.com/acme/api ada is:needs_you needs you",
    }
    async with ada.stream() as stream:
        await stream.next()
        app.board.alerts.put(alert)
        assert await stream.next() == ("alert", sent)
        assert (await stream.next())[1]["needs_you"] == 1
        assert (await ada.call("GET", "/snapshot"))["alerts"] == [sent]
        assert (await Caller(app, "bo").call("GET", "/snapshot"))["alerts"] == []
        app.board.alerts.clear("ada", "item 1")
        assert (await stream.next())[0] == "alert_gone"


async def test_streams_past_the_limit_are_refused_until_one_closes(ada, monkeypatch):
    monkeypatch.setattr(hub, "MAX_STREAMS", 1)
    async with ada.stream() as stream:
        await stream.next()
        assert "limit" in (await ada.call("GET", "/stream", status=429))["error"]
    async with ada.stream() as stream:
        assert (await stream.next())[0] == "snapshot"


async def test_a_slow_viewer_holds_only_the_latest_of_each_row():
    viewer = hub.Viewer(Credential(Kind.TOKEN, "t", "ada", 0, None, ""))
    for number in range(1000):
        viewer.offer(number % 2, b"%d;" % number)
    assert await anext(viewer.frames()) == b"998;999;"


async def test_a_viewer_that_is_too_far_behind_is_made_to_reconnect():
    viewer = hub.Viewer(Credential(Kind.TOKEN, "t", "ada", 0, None, ""))
    for number in range(hub.MAX_PENDING + 1):
        viewer.offer(number, b"gone")
    assert [data async for data in viewer.frames()] == []
