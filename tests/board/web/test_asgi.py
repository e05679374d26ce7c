"""A route of Quart's, a fast write and MCP refuse in the same words."""

import json

import httpx
import pytest

from tests.support.visitor import Visitor, bearing, refusal

pytestmark = pytest.mark.parametrize("path", ["/ops/create_item", "/events", "/mcp"])


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body_is_refused_in_json(user, path, chunked):
    data = b" " * (2**20 + 1)
    response = httpx.post(
        user.url + path,
        content=iter([data]) if chunked else data,
        headers={"Authorization": f"Bearer {user.token}", "Content-Type": "application/json"},
        trust_env=False,
    )
    assert response.status_code == 413
    assert response.json() == {"error": "body: larger than the limit of 1 MiB"}


async def test_a_body_that_stalls_is_refused_in_json(ada, path, monkeypatch):
    monkeypatch.setattr("board.web.asgi.BODY_TIMEOUT", 0.01)
    async with ada.client.request(path, method="POST", headers=ada.headers) as connection:
        await connection.send(b"{")
        answer = json.loads(await connection.receive())
    assert (connection.status_code, answer) == (408, {"error": "body: it did not arrive in time"})


async def test_a_revoked_token_is_refused_alike(app, ada, path):
    await ada.call("DELETE", "/auth/tokens/current", status=204)
    response = await Visitor(app, **ada.headers).post(path, {})
    assert refusal(response) == (401, "this token was revoked")
    assert response.headers["WWW-Authenticate"] == "Bearer"


async def test_a_get_opens_no_stream(app, ada, path):
    token = ada.headers["Authorization"].removeprefix("Bearer ")
    response = await bearing(app, token).get(path, Accept="text/event-stream")
    assert refusal(response) == (405, "this route does not take that method")
