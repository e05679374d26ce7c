import asyncio

import pytest

from board.auth.signing import COOKIE_LIFETIME, INVITE_LIFETIME, Kind, Signer
from tests.support.app import ORIGIN, Caller, app_with
from tests.support.visitor import Visitor, bearing, refusal, signed_in

DOORS = {Kind.BROWSER_CODE: "/auth/link", Kind.MACHINE_CODE: "/auth/code"}


async def present(app, door, credential):
    """Offers a credential where one of the kind `door` belongs."""
    visitor = bearing(app, credential) if door is Kind.TOKEN else Visitor(app)
    if door is Kind.COOKIE:
        visitor.cookies["standup_8080"] = credential
    if door in DOORS:
        return await visitor.post(DOORS[door], {"code": credential})
    return await visitor.get("/auth/me")


async def test_a_link_gives_a_cookie_that_scripts_and_caches_cannot_keep(app):
    ada = await signed_in(app)
    me = (await ada.get("/auth/me")).answer
    assert (me["owner"], me["person"], me["team"]) == ("ada", True, False)
    assert {"HttpOnly", "SameSite=Lax"} <= set(ada.welcome.headers["Set-Cookie"].split("; "))
    assert ada.welcome.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    ("forced", "headers", "secure"),
    [
        (None, {}, False),
        (None, {"Origin": "https://board.example"}, True),
        (None, {"Origin": None, "X_Forwarded_Proto": "https"}, True),
        (False, {"Origin": "https://board.example"}, False),
        (True, {}, True),
    ],
)
async def test_the_cookie_is_secure_when_the_browser_came_by_https(clock, forced, headers, secure):
    async with app_with(clock, cookie_secure=forced) as app:
        ada = await signed_in(app, **headers)
        assert ("Secure" in ada.welcome.headers["Set-Cookie"]) is secure


async def test_anyone_may_invite_themselves_and_is_told_so(app):
    ada = await signed_in(app)
    codes = (await ada.post("/auth/invites")).answer
    assert codes["owner"] == "ada"
    browser = await present(app, Kind.BROWSER_CODE, codes["browser_code"])
    machine = await present(app, Kind.MACHINE_CODE, f" {codes['machine_code']}\r\n")
    assert browser.answer["owner"] == machine.answer["owner"] == "ada"
    assert await bearing(app, machine.answer["token"]).owner() == "ada"


async def test_a_token_yields_no_invite_and_no_list_of_tokens(ada):
    for method, path in [("POST", "/auth/invites"), ("GET", "/auth/tokens")]:
        assert "only a person" in (await ada.call(method, path, status=403))["error"]


@pytest.mark.parametrize("kind", DOORS)
async def test_a_code_works_once_even_in_a_race_and_after_a_restart(restarted, kind):
    async with restarted() as app:
        code = app.board.access.issue(kind, "ada")
        answers = await asyncio.gather(*(present(app, kind, code) for _ in range(8)))
        assert sorted(answer.status_code for answer in answers) == [200] + [401] * 7
    async with restarted() as app:
        assert refusal(await present(app, kind, code)) == (401, "this invite was already used")


@pytest.mark.parametrize(
    ("kind", "lifetime"),
    [*((kind, INVITE_LIFETIME) for kind in DOORS), (Kind.COOKIE, COOKIE_LIFETIME)],
)
async def test_codes_and_cookies_expire(app, clock, kind, lifetime):
    first, second = (app.board.access.issue(kind, "ada") for _ in range(2))
    clock.advance(lifetime)
    assert (await present(app, kind, first)).status_code == 200
    clock.advance(1)
    status, error = refusal(await present(app, kind, second))
    assert (status, "has expired" in error) == (401, True)


async def test_no_credential_serves_as_another_kind_or_is_spent_by_trying(app):
    doors = [Kind.TOKEN, Kind.COOKIE, *DOORS]
    for kind in Kind:
        credential = app.board.access.issue(kind, "ada")
        for door in set(doors) - {kind}:
            status, error = refusal(await present(app, door, credential))
            assert (status, ", not a" in error) == (401, True)
            renamed = credential.replace(kind.value, door.value, 1)
            assert (await present(app, door, renamed)).status_code == 401
        if kind in doors:
            assert (await present(app, kind, credential)).status_code == 200


@pytest.mark.parametrize("kind", [Kind.TOKEN, Kind.COOKIE, *DOORS])
async def test_a_forgery_is_refused(app, clock, kind):
    signature = app.board.access.issue(kind, "eve").rpartition(".")[2]
    foreign = Signer("another secret").issue(kind, "ada", clock())
    claim = foreign.rpartition(".")[0]
    for forgery in (foreign, f"{claim}.{signature}", f"{claim}.", claim, foreign + "A" * 3000):
        status, error = refusal(await present(app, kind, forgery))
        assert (status, "did not issue this credential" in error) == (401, True)


@pytest.mark.parametrize("origin", ["http://evil.example", f"{ORIGIN}:3000", "null", None])
async def test_a_write_by_cookie_from_another_site_is_refused(app, origin):
    ada = await signed_in(app)
    row = {"session_id": "a", "machine": "desk", "repo": "api"}
    spoofed = {"X_Forwarded_Host": "evil.example", "Host": "evil.example"}
    status, error = refusal(await ada.post("/sessions", row, Origin=origin, **spoofed))
    assert (status, f"must come from the page at {ORIGIN}," in error) == (403, True)
    assert not await Caller(app).rows()
    assert (await ada.post("/sessions", row)).status_code == 200


async def test_another_sites_form_cannot_sign_a_visitor_in(app):
    code, visitor = app.board.access.issue(Kind.BROWSER_CODE, "eve"), Visitor(app)
    form = f'{{"code": "{code}", "=": ""}}'.encode()
    headers = {"Origin": "http://evil.example", "Content_Type": "text/plain"}
    assert (await visitor.post("/auth/link", form, **headers)).status_code == 403
    assert not visitor.cookies


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_signing_out_ends_a_copied_cookie_for_good(restarted, method):
    async with restarted() as app:
        ada, elsewhere = await signed_in(app), await signed_in(app)
        copy = ada.cookies["standup_8080"]
        assert (await ada.open(method, "/auth/logout")).location == "/"
        assert not ada.cookies["standup_8080"]
        assert (await present(app, Kind.COOKIE, copy)).status_code == 401
        assert await elsewhere.owner() == "ada"
    async with restarted() as app:
        assert refusal(await present(app, Kind.COOKIE, copy))[1] == "this browser was signed out"


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
        {"Referer": "http://evil.example/"},
        {"Origin": "null"},
    ],
)
async def test_another_site_cannot_sign_a_person_out(app, headers):
    ada = await signed_in(app)
    assert (await ada.get("/auth/logout", **headers)).status_code == 403
    assert await ada.owner() == "ada"
