import pytest

from board import __version__
from standup_client.base.versions import mismatch
from tests.support.app import Caller


async def send(caller, **version):
    batch = {"relay": "r", "seq": 1, "machine": "desk", "sessions": [], **version}
    return await caller.call("POST", "/events", batch)


async def advice(caller):
    return (await caller.call("GET", "/snapshot"))["upgrades"]


async def test_only_the_owner_of_an_old_relay_is_told_and_only_until_it_is_upgraded(team):
    ada = Caller(team, "ada")
    async with ada.stream() as stream:
        await stream.next()
        assert (await send(ada))["version"] == __version__
        told = f"The machine desk has standup 0.1.0 and the board has {__version__}."
        assert await stream.next() == (
            "upgrades",
            {"upgrades": [f"{told} Upgrade standup on desk."]},
        )
        assert await advice(Caller(team, "bo")) == []
        await send(ada, version=__version__)
        assert await stream.next() == ("upgrades", {"upgrades": []})


async def test_a_relay_that_has_stopped_is_forgotten(app, ada, clock):
    await send(ada)
    for seconds, sentences in ((200, 1), (200, 0)):
        clock.advance(seconds)
        app.board.versions.forget_stopped()
        assert len(await advice(ada)) == sentences


@pytest.mark.parametrize("version", ["0.1.9", "0.2.0.dev0", "0.2.0.dev99", "0.10.0", "99", "odd"])
async def test_the_page_and_the_client_name_the_same_side(ada, version):
    await send(ada, version=version)
    [sentence] = await advice(ada)
    assert sentence.endswith("the board.") == mismatch(version, __version__).endswith("the board")
