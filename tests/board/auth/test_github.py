import asyncio
import logging
import threading
from urllib.parse import parse_qsl, urlsplit

import pytest

from board.auth.signing import STATE_LIFETIME
from tests.support.app import Caller, app_with
from tests.support.github import CLIENT_ID, CLIENT_SECRET, email
from tests.support.visitor import Visitor, bearing, refusal

HTML = "text/html,application/xhtml+xml,*/*;q=0.8"


async def exchange(app, token, **fields):
    return await Visitor(app).post("/auth/exchange", {"github_token": token, **fields}, Origin=None)


async def leave(browser, **headers):
    return (await browser.get("/auth/login", **headers)).location


async def sign_in(app, github, agreed=True):
    """Where the browser ends up, and as whom."""
    browser = Visitor(app, Accept=HTML)
    back = await browser.get(github.consent(await leave(browser), agreed))
    return back.location, await browser.owner()


async def test_a_github_token_is_exchanged_for_the_boards_own(linked, github):
    answer = (await exchange(linked, github.token("Ada"), machine="laptop")).answer
    assert answer == {"token": answer["token"], "login": "Ada", "email": "ada@example.com"}
    assert await bearing(linked, answer["token"]).owner() == "ada@example.com"
    page = Caller(linked, "ada@example.com", person=True)
    assert (await page.call("GET", "/auth/tokens"))["tokens"][0]["label"] == "laptop"


async def test_a_token_that_another_app_was_given_is_refused(linked, github):
    for token in (github.token("ada", client_id="another-app"), "gho_invented"):
        status, error = refusal(await exchange(linked, token))
        assert (status, "did not issue it to this board" in error) == (401, True)
    assert "/api/v3/user" not in github.requests


async def test_the_primary_email_is_found_on_a_later_page(linked, github):
    others = [email(f"ada+{number}@example.com", primary=False) for number in range(230)]
    github.emails["ada"] = [*others, email("Primary@example.com")]
    assert (await exchange(linked, github.token("ada"))).answer["email"] == "primary@example.com"


async def test_the_token_follows_no_link_away_from_the_api(linked, github):
    github.faults["/emails"] = (200, [], {"Link": f'<{github.url}/elsewhere>; rel="next"'})
    assert (await exchange(linked, github.token("ada"))).status_code == 401
    assert "/elsewhere" not in github.requests


async def test_nobody_gets_in_without_a_verified_primary_email(linked, github):
    github.emails["ada"] = [
        email("grace@example.com", verified=False),
        email("ada@example.com", primary=False),
    ]
    for token in (github.token("ada"), github.token("grace", scope="")):
        status, error = refusal(await exchange(linked, token))
        assert (status, "no verified primary email" in error) == (401, True)
    assert await sign_in(linked, github) == ("/?error=email", None)


async def test_the_allowlist_decides_in_any_case(clock, github):
    async with app_with(clock, **github.settings, github_allowed_users="@GRACE,linus") as app:
        assert (await exchange(app, github.token("Grace"))).status_code == 200
        status, error = refusal(await exchange(app, github.token("ada")))
        assert (status, "GITHUB_ALLOWED_USERS" in error) == (403, True)
        assert await sign_in(app, github) == ("/?error=allowlist", None)


async def test_trouble_at_github_is_a_502_at_each_step(linked, github, clock):
    limited = (403, {"message": "API rate limit exceeded"}, {"x-ratelimit-remaining": "0"})
    moved = (302, "", {"Location": f"{github.url}/elsewhere"})
    for fault in (None, (503, "<h1>Unicorn</h1>"), (200, "<html>"), (200, [1]), limited, moved):
        clock.advance(60)
        for step in ("/token", "/user", "/emails"):
            github.faults = {step: fault}
            status, error = refusal(await exchange(linked, github.token("ada")))
            assert (status, error.startswith("GitHub ")) == (502, True), (step, fault)
        github.faults = {"/access_token": fault}
        assert await sign_in(linked, github) == ("/?error=github", None)


async def test_a_github_that_hangs_holds_up_nobody_else(linked, github, monkeypatch):
    asked, released = threading.Event(), threading.Event()
    monkeypatch.setattr(github, "answer", lambda *_: asked.set() or (released.wait(20) and None))
    waiting = asyncio.create_task(exchange(linked, "gho_a"))
    await asyncio.to_thread(asked.wait, 20)
    await Caller(linked).post("meanwhile")
    monkeypatch.setattr("board.auth.github.DEADLINE", 0.05)
    assert "TimeoutError" in refusal(await exchange(linked, "gho_b"))[1]
    released.set()
    assert (await waiting).status_code == 502


async def test_a_wrong_client_secret_is_named_in_the_log(clock, github, caplog):
    async with app_with(clock, **github.settings | {"github_client_secret": "wrong"}) as app:
        assert await sign_in(app, github) == ("/?error=github", None)
        assert "incorrect_client_credentials" in caplog.text
        assert "GITHUB_CLIENT_SECRET" in refusal(await exchange(app, github.token("ada")))[1]


async def test_githubs_token_is_never_stored_or_logged(restarted, github, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    async with restarted(**github.settings) as app:
        assert await sign_in(app, github) == ("/", "ada@example.com")
        answers = [(await exchange(app, github.token("ada"))).answer]
        github.faults["/emails"] = (500, " ".join(github.tokens))
        answers.append((await exchange(app, github.token("ada"))).answer)
        stored = b"".join(path.read_bytes() for path in tmp_path.glob("db*"))
    kept = f"{stored!r} {caplog.text} {answers}"
    assert "ada@example.com" in repr(stored)
    assert not any(secret in kept for secret in [*github.tokens, CLIENT_SECRET])


async def test_a_browser_that_signed_in_can_write(linked, github):
    browser = Visitor(linked)
    url = await leave(browser)
    query = dict(parse_qsl(urlsplit(url).query))
    assert url.startswith(f"{github.url}/login/oauth/authorize?")
    assert (query["client_id"], query["scope"]) == (CLIENT_ID, "user:email")
    await browser.get(github.consent(url))
    assert (await browser.post("/auth/invites")).status_code == 200


async def test_cancelling_or_a_wrong_callback_url_returns_to_the_page(linked, github, caplog):
    assert await sign_in(linked, github, agreed=False) == ("/?error=denied", None)
    github.callback = "https://registered.example/auth/callback"
    assert await sign_in(linked, github) == ("/?error=github", None)
    assert "redirect_uri_mismatch" in caplog.text


async def test_a_sign_in_ends_only_in_the_browser_that_began_it(linked, github):
    eves_return = github.consent(await leave(Visitor(linked)))
    idle, busy = Visitor(linked, Accept=HTML), Visitor(linked, Accept=HTML)
    await leave(busy)
    for victim in (idle, busy):
        for url in (eves_return, eves_return.partition("&state")[0]):
            assert (await victim.get(url)).location == "/?error=state"
        assert await victim.owner() is None
    assert refusal(await Visitor(linked).get(eves_return))[0] == 400
    assert not github.requests


async def test_a_late_or_repeated_return_is_refused(linked, github, clock):
    browser = Visitor(linked, Accept=HTML)
    back = github.consent(await leave(browser))
    thief = Visitor(linked, Accept=HTML)
    thief.cookies = dict(browser.cookies)
    assert (await browser.get(back)).location == "/"
    assert (await browser.get(back)).location == "/?error=state"
    assert (await thief.get(back)).location == "/?error=state"
    back = github.consent(await leave(browser))
    clock.advance(STATE_LIFETIME + 1)
    assert (await browser.get(back)).location == "/?error=state"


@pytest.mark.parametrize(
    ("settings", "headers", "callback"),
    [
        ({}, {"Host": "Desk:8080"}, "http://desk:8080/auth/callback"),
        ({}, {"Host": "b.example:443", "X_Forwarded_Proto": "https"}, "https://b.example"),
        ({}, {"X_Forwarded_Host": "b.example, x", "X_Forwarded_Proto": "https"}, "https://b.ex"),
        ({}, {"Referer": "https://b.example:8443/?view=items"}, "https://b.example:8443/auth/"),
        ({}, {"Referer": "https://wiki.example/", "Sec_Fetch_Site": "cross-site"}, "http://local"),
        ({"standup_public_url": "https://b.example/"}, {}, "https://b.example/auth/callback"),
        ({"oauth_redirect_url": "https://b.example/back"}, {}, "https://b.example/back"),
    ],
)
async def test_github_sends_the_browser_back_to_where_it_was(
    clock, github, settings, headers, callback
):
    async with app_with(clock, **github.settings, **settings) as app:
        url = await leave(Visitor(app), **headers)
        if settings:  # On to the board's own address first.
            url = (await Visitor(app).get(url)).location
    assert dict(parse_qsl(urlsplit(url).query))["redirect_uri"].startswith(callback)


async def test_a_sign_in_begun_at_another_address_ends_on_the_page_that_was_asked_for(
    clock, github
):
    public = "https://b.example"
    async with app_with(clock, **github.settings, standup_public_url=public) as app:
        # A browser keeps the cookies of two addresses apart.
        by_number, by_name = Visitor(app, Accept=HTML), Visitor(app, Accept=HTML)
        moved = (await by_number.get("/auth/login?view=items&item=3")).location
        assert moved.startswith(f"{public}/auth/login?")
        cancelled = github.consent((await by_name.get(moved)).location, agreed=False)
        assert (await by_name.get(cancelled)).location == "/?view=items&item=3&error=denied"
        back = await by_name.get(github.consent((await by_name.get(moved)).location))
        assert (back.location, await by_name.owner()) == ("/?view=items&item=3", "ada@example.com")


async def test_a_board_without_github_says_how_to_get_in(app):
    assert (await Visitor(app).get("/config")).answer["github_client_id"] is None
    for answer in (await exchange(app, "gho_a"), await Visitor(app).get("/auth/login")):
        status, error = refusal(answer)
        assert (status, "standup invite" in error) == (404, True)
