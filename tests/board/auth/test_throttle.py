import asyncio

import pytest

from board.auth.signing import Kind
from board.auth.throttle import PER_CLIENT, PER_PEER, WINDOW, Throttle, Throttled
from tests.support.visitor import Visitor

GUESS = {"code": "a guess", "github_token": "gho_guess"}


async def exhaust(visitor, method="POST", path="/auth/link", **headers):
    for _ in range(PER_CLIENT):
        assert (await visitor.open(method, path, GUESS, **headers)).status_code != 429


async def guess(visitor, **headers):
    return (await visitor.post("/auth/link", GUESS, **headers)).status_code


@pytest.mark.parametrize(
    "route", ["POST link", "POST code", "POST exchange", "GET login", "GET callback"]
)
async def test_each_open_route_says_how_long_to_wait(linked, clock, route):
    visitor, (method, path) = Visitor(linked), route.replace(" ", " /auth/").split()
    await exhaust(visitor, method, path)
    clock.advance(20)
    answer = await visitor.open(method, path, GUESS)
    assert (answer.status_code, answer.headers["Retry-After"]) == (429, "40")
    assert "try again in 40 s" in answer.answer["error"]
    clock.advance(40)
    assert (await visitor.open(method, path, GUESS)).status_code != 429


async def test_a_burst_does_not_reach_github(linked, github):
    visitor = Visitor(linked)
    await asyncio.gather(*(visitor.post("/auth/exchange", GUESS) for _ in range(2 * PER_CLIENT)))
    assert len(github.requests) == PER_CLIENT


async def test_a_browser_is_sent_to_the_page(linked):
    browser = Visitor(linked, Accept="text/html")
    await exhaust(browser, "GET", "/auth/login")
    assert (await browser.get("/auth/login")).location == "/?error=rate"


async def test_good_invites_are_never_counted_or_locked_out(app):
    visitor = Visitor(app)

    async def accept_invite():
        code = app.board.access.issue(Kind.BROWSER_CODE, "ada")
        assert (await visitor.post("/auth/link", {"code": code})).status_code == 200

    await accept_invite()
    await exhaust(visitor)
    await accept_invite()
    assert await guess(visitor) == 429


@pytest.mark.parametrize("header", ["X_Forwarded_For", "X_Real_IP"])
async def test_clients_behind_a_proxy_are_counted_apart(app, header):
    proxy = Visitor(app, "172.18.0.2")
    await exhaust(proxy, **{header: "203.0.113.1"})
    assert await guess(proxy, **{header: "203.0.113.1"}) == 429
    assert await guess(proxy, X_Forwarded_For="invented, 203.0.113.1") == 429
    assert await guess(proxy, **{header: "203.0.113.2"}) == 401


@pytest.mark.parametrize("address", ["11.0.0.1", "::ffff:11.0.0.1"])
async def test_a_peer_on_the_internet_cannot_pose_as_others(app, address):
    peer = Visitor(app, address)
    await exhaust(peer)
    assert await guess(peer, X_Forwarded_For="203.0.113.2") == 429
    assert await guess(Visitor(app, "11.0.0.2")) == 401


def test_a_neighbour_that_invents_addresses_is_stopped_too(clock):
    throttle = Throttle(clock)
    for number in range(PER_PEER):
        throttle.count("/auth/link", "192.168.1.9", str(number))
    with pytest.raises(Throttled):
        throttle.count("/auth/link", "192.168.1.9", "one more")
    clock.advance(-10 * WINDOW)
    throttle.count("/auth/link", "192.168.1.9", "after the clock was set back")
