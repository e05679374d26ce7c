import pytest

from board import host
from board.auth.signing import Kind
from tests.support.app import Caller
from tests.support.visitor import Visitor, bearing, refusal


async def listed(app, owner="ada"):
    return (await Caller(app, owner, person=True).call("GET", "/auth/tokens"))["tokens"]


async def revoke(app, token_id, owner="ada", status=204):
    await Caller(app, owner, person=True).call("DELETE", f"/auth/tokens/{token_id}", status=status)


async def join(app, machine="laptop", login=None):
    code = app.board.access.issue(Kind.MACHINE_CODE, "ada", login)
    answer = await Visitor(app).post("/auth/code", {"code": code, "machine": machine})
    return answer.answer["token"]


async def test_a_token_is_listed_by_its_machine_with_its_last_use(restarted, clock):
    async with restarted() as app:
        token, joined = await join(app, "lap\x1btop\n" + "x" * 100), clock()
        assert len(await app.board.database.read("SELECT * FROM tokens")) == 1
        clock.advance(3600)
        await bearing(app, token).owner()
    async with restarted() as app:
        [record] = await listed(app)
    assert record["label"] == "laptop " + "x" * 53
    assert (record["created_at"], record["last_used_at"]) == (joined, joined + 3600)
    assert token.rpartition(".")[2] not in str(record)


async def test_a_token_from_the_host_is_listed_once_used_and_stays_revoked(restarted):
    async with restarted() as app:
        token = host.token(app.board.settings, " Ada ", "CI")
        assert await bearing(app, token).owner() == "ada"
        [record] = await listed(app)
        assert record["label"] == "CI"
        await revoke(app, record["id"])
        assert not await listed(app)
    async with restarted() as app:
        answer = await bearing(app, token).get("/sessions")
        assert refusal(answer) == (401, "this token was revoked")
        assert not await listed(app)


async def test_nobody_revokes_a_token_but_its_owner_or_itself(app, ada):
    other = await join(app)
    [record] = await listed(app)
    await revoke(app, record["id"], "eve", status=404)
    await ada.call("DELETE", f"/auth/tokens/{record['id']}", status=403)
    await ada.call("DELETE", "/auth/tokens/current", status=204)
    await ada.call("GET", "/sessions", status=401)
    assert await bearing(app, other).owner() == "ada"


@pytest.mark.parametrize(
    ("person", "method", "path", "status", "reason"),
    [
        (False, "DELETE", "/auth/tokens/current", 204, "this token was revoked"),
        (True, "POST", "/auth/logout", 303, "this browser was signed out"),
    ],
)
async def test_a_stream_ends_with_its_credential(app, ada, person, method, path, status, reason):
    leaver = Caller(app, person=person)
    async with leaver.stream() as ending, ada.stream() as lasting:
        await ending.next(), await lasting.next()
        answer = await Visitor(app, **leaver.headers).open(method, path)
        assert answer.status_code == status
        await ada.post("later")
        assert await ending.next() == ("denied", {"error": reason})
        assert (await lasting.next())[0] == "session"


async def test_a_stream_ends_when_its_cookie_expires(app, clock):
    async with Caller(app, person=True).stream() as stream:
        await stream.next()
        clock.advance(31 * 24 * 3600)
        app.board.hub.ping()
        assert (await stream.next())[0] == "denied"


async def test_a_new_secret_ends_every_token_and_lists_none_of_them(restarted):
    async with restarted() as app:
        kept, revoked = await join(app, "kept"), await join(app, "revoked")
        await bearing(app, revoked).open("DELETE", "/auth/tokens/current")
    async with restarted(secret_key="a new secret") as app:
        status, error = refusal(await bearing(app, kept).get("/stream"))
        assert (status, "its secret changed" in error) == (401, True)
        await join(app, "new")
        assert [record["label"] for record in await listed(app)] == ["new"]
    async with restarted() as app:
        assert [record["label"] for record in await listed(app)] == ["kept"]
        assert await bearing(app, revoked).owner() is None


async def test_leaving_the_allowlist_ends_all_that_a_login_earned(restarted, github):
    async with restarted(**github.settings, github_allowed_users="grace, ADA") as app:
        browser = Visitor(app)
        await browser.get(github.consent((await browser.get("/auth/login")).location))
        first, second = [(await browser.post("/auth/invites")).answer for _ in range(2)]
        token = (await browser.post("/auth/code", {"code": first["machine_code"]})).answer["token"]
        invited = await join(app)
    async with restarted(**github.settings, github_allowed_users="grace") as app:
        browser.client = Visitor(app).client
        for answer in (
            await browser.get("/stream"),
            await bearing(app, token).get("/stream"),
            await Visitor(app).post("/auth/link", {"code": second["browser_code"]}),
        ):
            assert refusal(answer) == (401, "ada is no longer on this board's allowlist")
        assert await bearing(app, invited).owner() == "ada"


async def test_strangers_from_an_open_board_do_not_join_the_team_that_it_becomes(restarted, github):
    async with restarted(**github.settings) as app:
        stranger = await join(app, login="eve")
    async with restarted(standup_team=True) as app:
        assert (await bearing(app, stranger).get("/sessions")).status_code == 401
