"""Named invites, the list of people, and removal."""

import asyncio
import hashlib

import pytest
from itsdangerous import URLSafeSerializer

from board import host
from board.auth.signing import COOKIE_LIFETIME, HOST_PASS_LIFETIME, INVITE_LIFETIME, Kind, Signer
from tests.support.app import ORIGIN, Caller, app_with
from tests.support.server import SECRET
from tests.support.visitor import Visitor, bearing, refusal, signed_in

FIREFOX = "Mozilla/5.0 (Macintosh; Intel Mac OS X 14.7; rv:133.0) Gecko/20100101 Firefox/133.0"
REMOVED = (401, "ada was removed from this board")


async def invite(inviter, owner=None):
    response = await inviter.post("/auth/invites", {"owner": owner})
    assert response.status_code == 200, response.answer
    return response.answer


async def join(app, inviter, owner, **headers):
    """The browser and the machine that use one invite."""
    codes = await invite(inviter, owner)
    browser = await signed_in(app, codes["owner"], codes["browser_code"], **headers)
    body = {"code": codes["machine_code"], "machine": "laptop"}
    return browser, bearing(app, (await Visitor(app).post("/auth/code", body)).answer["token"])


async def remove(admin, owner):
    response = await admin.post("/auth/removals", {"owner": owner})
    assert response.status_code == 200, response.answer
    return response.answer


async def listed(admin):
    people = (await admin.get("/auth/people")).answer["people"]
    return {
        person["owner"]: [device["label"] for device in person["machines"] + person["browsers"]]
        for person in people
        if not person["removed"]
    }


async def by_github(app, github):
    browser = Visitor(app)
    browser.welcome = await browser.get(github.consent((await browser.get("/auth/login")).location))
    return browser


def from_first_release(kind, owner, now, label=""):
    options = {"digest_method": hashlib.sha256}
    serializer = URLSafeSerializer(SECRET, salt=kind.value, signer_kwargs=options)
    fields = [f"{Signer(SECRET).mark}{kind.value}", owner, int(now), None, label]
    return f"standup_{kind.value}_{serializer.dumps(fields)}"


async def test_a_teammate_joins_under_their_own_name_and_is_listed(team):
    local = await signed_in(team, "local")
    await Caller(team, "local").post("s", goal="Shared", last_prompt="Private")
    browser, machine = await join(team, local, " Ada ", User_Agent=FIREFOX)
    for ada in (browser, machine):
        assert await ada.owner() == "ada"
        seen = str((await ada.get("/sessions")).answer)
        assert ("Shared" in seen, "Private" in seen) == (True, False)
    assert (await listed(local))["ada"] == ["laptop", "Firefox on macOS"]


async def test_only_an_admins_browser_manages_people(clock):
    async with app_with(clock, standup_team=True, standup_admins="linus, Grace") as app:
        hosts_agent = Visitor(app, **Caller(app, "local").headers)
        for outsider in (await signed_in(app, "ada"), hosts_agent):
            assert (await outsider.get("/auth/people")).status_code == 403
            for path in ("/auth/invites", "/auth/removals"):
                assert (await outsider.post(path, {"owner": "eve"})).status_code == 403
        grace = await signed_in(app, "grace")
        await join(app, grace, "eve")
        await remove(grace, "eve")
        for protected in ("local", "grace"):
            assert (await grace.post("/auth/removals", {"owner": protected})).status_code == 403


async def test_the_page_makes_no_invite_by_which_an_admin_becomes_someone_else(restarted):
    async with restarted(secret_key="an earlier secret") as app:
        await Caller(app, "linus").post("s", last_prompt="Private")
    async with restarted(standup_admins="grace") as app:
        grace = await signed_in(app, "grace")
        await join(app, grace, "ada")
        await join(app, grace, "eve")
        await remove(grace, "eve")
        for taken in ("ADA", "eve", "linus", "local"):
            status, error = refusal(await grace.post("/auth/invites", {"owner": taken}))
            assert (status, f"standup invite {taken.lower()}" in error) == (409, True)


@pytest.mark.parametrize("name", [" ", "a\nb", "a" * 201, 7])
async def test_a_bad_name_is_refused_and_yields_no_invite_for_oneself(team, name):
    local = await signed_in(team, "local")
    for path in ("/auth/invites", "/auth/removals"):
        status, error = refusal(await local.post(path, {"owner": name}))
        assert (status, error.startswith("owner:")) == (400, True)


async def test_removal_ends_all_that_a_person_holds_for_good(restarted, clock):
    async def refusals(app):
        answers = [
            await Visitor(app, Cookie=cookie).post("/auth/invites"),
            await Visitor(app).post("/auth/link", {"code": spare["browser_code"]}),
            await Visitor(app).post("/auth/code", {"code": spare["machine_code"]}),
            await Visitor(app, **machine.headers).post("/events", {}),
            await Visitor(app, **machine.headers).post("/mcp", {}),
            await bearing(app, unseen).get("/sessions"),
        ]
        return set(map(refusal, answers))

    async with restarted(standup_team=True) as app:
        local = await signed_in(app, "local")
        browser, machine = await join(app, local, "ada")
        cookie, spare = f"standup_8080={browser.cookies['standup_8080']}", await invite(browser)
        unseen = from_first_release(Kind.TOKEN, "ada", clock())
        await Caller(app, "ada").post("s", type="parked")
        assert await remove(local, "Ada") == {"owner": "ada", "known": True}
        assert await refusals(app) == {REMOVED}
        assert list(await listed(local)) == ["local"]
        assert await Caller(app, "local").rows() == {}
    clock.advance(1)
    async with restarted(standup_team=True) as app:
        assert await refusals(app) == {REMOVED}
        local = await signed_in(app, "local")
        assert [await each.owner() for each in await join(app, local, "ada")] == ["ada", "ada"]
        assert await refusals(app) == {REMOVED}
        assert (await listed(local))["ada"] == ["laptop", "A browser"]


async def test_removal_ends_their_streams_at_once_and_nobody_elses(team):
    local = await signed_in(team, "local")
    page, watch, host_watch = Caller(team, person=True), Caller(team), Caller(team, "local")
    async with page.stream() as first, watch.stream() as second, host_watch.stream() as lasting:
        await first.next(), await second.next(), await lasting.next()
        await remove(local, "ada")
        await host_watch.post("later")
        assert await first.next() == await second.next() == ("denied", {"error": REMOVED[1]})
        assert (await lasting.next())[0] == "session"


async def test_an_invite_that_is_redeemed_during_a_removal_yields_nothing(team, monkeypatch, clock):
    local = await signed_in(team, "local")
    code = (await invite(local, "ada"))["machine_code"]
    spend = team.board.access._store.spend

    async def slow_spend(*arguments):
        await asyncio.create_task(remove(local, "ada"))
        clock.advance(1)
        return await spend(*arguments)

    monkeypatch.setattr(team.board.access._store, "spend", slow_spend)
    assert refusal(await Visitor(team).post("/auth/code", {"code": code})) == REMOVED


async def test_a_clock_that_was_set_back_spares_no_machine(team, clock):
    local = await signed_in(team, "local")
    _, machine = await join(team, local, "ada")
    clock.advance(-3600)
    await remove(local, "ada")
    assert refusal(await machine.get("/sessions")) == REMOVED


async def test_removing_an_admin_ends_the_invites_that_they_made_for_others(clock):
    async with app_with(clock, standup_admins="grace") as app:
        grace = await signed_in(app, "grace")
        joined, _ = await join(app, grace, "ada")
        spare = await invite(grace, "grace-again")
        await remove(await signed_in(app, "local"), "grace")
        answer = await Visitor(app).post("/auth/link", {"code": spare["browser_code"]})
        assert refusal(answer) == (401, "grace, who made this invite, has lost access")
        assert await joined.owner() == "ada"


async def test_a_removed_person_cannot_come_back_by_github_until_invited(restarted, github, clock):
    async with restarted(**github.settings) as app:
        await by_github(app, github)
        await remove(await signed_in(app, "local"), "ada@example.com")
    clock.advance(1)
    async with restarted(**github.settings) as app:
        assert (await by_github(app, github)).welcome.answer["reason"] == "removed"
        offer = {"github_token": github.token("ada")}
        assert (await Visitor(app).post("/auth/exchange", offer)).answer["reason"] == "removed"
        await join(app, await signed_in(app, "local"), "ada@example.com")
        assert await (await by_github(app, github)).owner() == "ada@example.com"


async def test_leaving_the_allowlist_also_ends_what_an_invite_gave(restarted, github, clock):
    async def answer_under(allowlist, cookie):
        async with restarted(**github.settings, github_allowed_users=allowlist) as app:
            return await Visitor(app, Cookie=f"standup_8080={cookie}").post("/auth/invites")

    async with restarted(**github.settings, github_allowed_users="ada,grace") as app:
        invited = (await signed_in(app, "ada@example.com")).cookies["standup_8080"]
        await by_github(app, github)
    off_the_list = await answer_under("grace", invited)
    assert refusal(off_the_list) == (401, "ada is no longer on this board's allowlist")
    clock.advance(1)
    invited_again = Signer(SECRET).issue(Kind.COOKIE, "ada@example.com", clock(), label=ORIGIN)
    assert (await answer_under("grace", invited_again)).status_code == 200
    assert (await answer_under("ada,grace", invited)).status_code == 200


async def test_a_cookie_from_the_first_release_works_but_never_leads_to_administering(team, clock):
    old = Visitor(team)
    old.cookies["standup_8080"] = from_first_release(Kind.COOKIE, "local", clock(), ORIGIN)
    heir, _ = await join(team, old, "local")
    for browser in (old, heir):
        assert await browser.owner() == "local"
        status, error = refusal(await browser.post("/auth/invites", {"owner": "eve"}))
        assert (status, "sign in again" in error) == (403, True)
        assert (await browser.post("/auth/removals", {"owner": "ada"})).status_code == 403
    await old.post("/auth/link", {"code": team.board.access.issue(Kind.BROWSER_CODE, "local")})
    assert (await old.get("/auth/people")).status_code == 200


async def test_the_hosts_pass_manages_people_briefly_and_reads_nothing_else(team, clock):
    command = bearing(team, team.board.access.issue(Kind.HOST, "local"))
    assert await remove(command, "local") == {"owner": "local", "known": False}
    assert (await command.get("/auth/people")).status_code == 200
    assert (await command.get("/sessions")).status_code == 401
    assert (await command.post("/auth/invites")).status_code == 401
    clock.advance(HOST_PASS_LIFETIME + 1)
    assert (await command.get("/auth/people")).status_code == 401


async def test_a_link_for_someone_else_is_used_only_once_the_person_agrees(team):
    browser = await signed_in(team, "local")
    old_cookie = browser.cookies["standup_8080"]
    code = (await invite(browser, "ada"))["browser_code"]
    asked = await browser.post("/auth/link", {"code": code})
    assert (asked.status_code, asked.answer["owner"], await browser.owner()) == (
        409,
        "ada",
        "local",
    )
    await browser.post("/auth/link", {"code": code, "switch": True})
    assert await browser.owner() == "ada"
    assert await Visitor(team, Cookie=f"standup_8080={old_cookie}").owner() is None


async def test_a_browser_is_listed_once_until_it_is_revoked_or_expires(restarted, clock):
    async def browsers(visitor):
        return [each["id"] for each in (await visitor.get("/auth/tokens")).answer["browsers"]]

    async with restarted() as app:
        renewed, _ = await signed_in(app), await signed_in(app)
        clock.advance(COOKIE_LIFETIME)
        await renewed.post("/auth/link", {"code": app.board.access.issue(Kind.BROWSER_CODE, "ada")})
        lost = await signed_in(app)
        *_, lost_id = await browsers(renewed)
        assert len(await browsers(renewed)) == 3
        await renewed.open("DELETE", f"/auth/tokens/{lost_id}")
        assert await lost.owner() is None
    clock.advance(1)
    async with restarted() as app:
        renewed.client = Visitor(app).client
        assert len(await browsers(renewed)) == 1


@pytest.mark.parametrize(
    ("owner", "remedy"),
    [("ada", "standup invite ada"), ("o'brien", "standup invite 'o'\"'\"'brien'"), ("local", None)],
)
async def test_an_expired_link_leads_to_an_invite_for_the_same_person(team, clock, owner, remedy):
    code = team.board.access.issue(Kind.BROWSER_CODE, owner)
    clock.advance(INVITE_LIFETIME + 1)
    assert (await Visitor(team).post("/auth/link", {"code": code})).answer.get("remedy") == remedy


async def test_an_invite_names_the_public_address_and_comes_with_its_qr_code(clock):
    async with app_with(clock, standup_public_url="https://b.example/") as app:
        codes = await invite(await signed_in(app, "local"), "ada")
    assert codes["link"] == f"https://b.example/#{codes['browser_code']}"
    assert codes["command"].startswith("standup login --url https://b.example --code ")
    picture = host.Invite("ada", codes["link"], "").qr_code().svg_data_uri(light="#fff")
    assert (codes["qr"], codes["local_only"]) == (picture, False)
