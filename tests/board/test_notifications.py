import asyncio
import json
import socket

import pytest

from board.alerts import Alert
from board.notifications import Notifier
from tests.support.app import Caller, app_with

ASKING = {
    "state": "needs_you",
    "waiting_for": "permission: Bash",
    "agent": "claude",
    "last_prompt": "Private",
}


@pytest.fixture
def local(app):
    return Caller(app, "local")


@pytest.fixture
def sent_after(app, clock):
    sent = []
    notifier = Notifier(app.board, lambda *message: sent.append(message))

    def sent_after(seconds):
        clock.advance(seconds)
        notifier.check()
        return sent

    return sent_after


async def test_each_episode_is_told_once_after_thirty_seconds(local, sent_after):
    await local.report("a", **ASKING)
    assert sent_after(29) == []
    assert sent_after(1) == [("api needs you", "permission: Bash (claude on desk)")]
    await local.report("a", **ASKING, state_age=30)
    assert len(sent_after(40)) == 1
    await local.report("a", **ASKING)
    assert len(sent_after(30)) == 2


async def test_a_quick_answer_and_another_owner_are_not_told(local, ada, sent_after):
    await ada.report("theirs", **ASKING)
    await local.report("a", **ASKING)
    await local.report("a", state="working")
    assert sent_after(40) == []


async def test_a_usage_limit_is_told_once_as_parked_work(local, sent_after):
    for _ in range(2):
        await local.report("a", **ASKING, active_branch="@all", park={"reason": "usage limit"})
    assert sent_after(40) == [
        ("api: work is parked", "usage limit (claude on desk, branch @\u200ball)")
    ]


async def test_a_restart_tells_nothing_again(app, local, clock):
    await local.report("a", **ASKING, state_age=35)
    sent = []
    notifier = Notifier(app.board, lambda *message: sent.append(message))
    app.board.alerts.put(Alert("1", "local", "api", "api", "Ship", "review", clock() - 5, ""))
    notifier.check()
    assert sent == []


async def test_alerts_and_news_are_told(app, clock, sent_after):
    app.board.alerts.put(Alert("1", "local", "api", "api", "Ship", "review", clock(), ""))
    app.board.alerts.announce("local", "Ship was merged")
    assert sent_after(0) == [("api needs you", "review: Ship"), ("standup", "Ship was merged")]


async def test_a_service_that_hangs_delays_neither_the_board_nor_another_service(clock):
    received = asyncio.Queue()

    async def service(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        received.put_nowait(json.loads(await reader.readuntil(b"}")))
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    with socket.create_server(("127.0.0.1", 0)) as hung:
        async with await asyncio.start_server(service, "127.0.0.1") as working:
            urls = " ".join(
                f"json://127.0.0.1:{s.getsockname()[1]}/?rto=60" for s in (hung, working.sockets[0])
            )
            async with app_with(clock, standup_notify_urls=urls) as app:
                await Caller(app, "local").report("a", **ASKING, park={"reason": "usage limit"})
                message = await asyncio.wait_for(received.get(), 20)
    assert (message["title"], message["message"]) == (
        "api: work is parked",
        "usage limit (claude on desk)",
    )
