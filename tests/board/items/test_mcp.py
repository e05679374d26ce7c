"""The official SDK's client, over HTTP and through `standup mcp`."""

import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from board.items.operations.registry import OPERATIONS
from tests.support.items import REPO, A, Person
from tests.support.tools import STANDUP


@asynccontextmanager
async def over_http(user, desk):
    headers = {"Authorization": f"Bearer {user.token}", "Host": "desk.lan:8080"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False) as http,
        Client(streamable_http_client(f"{user.url}/mcp", http_client=http)) as client,
    ):
        yield client, {"repo": REPO}, {"session_id": "me"}


@asynccontextmanager
async def over_stdio(user, desk):
    env = {**desk.env, "CLAUDE_CODE_SESSION_ID": "me"}
    server = StdioServerParameters(command=str(STANDUP), args=["mcp"], env=env, cwd=desk.repo())
    async with Client(server) as client:
        yield client, {}, {}


@pytest.mark.parametrize("connect", [over_http, over_stdio])
async def test_a_client_lists_and_calls_the_registrys_tools(user, desk, connect):
    async with connect(user, desk) as (client, where, who):

        async def call(name, is_error=False, **arguments):
            result = await client.call_tool(name, {**arguments, **who})
            assert result.is_error == is_error, result
            return json.loads(result.content[0].text)

        listed = {tool.name for tool in (await client.list_tools()).tools}
        assert listed == {name for name, each in OPERATIONS.items() if each.is_tool}
        assert not listed & {"answer", "next_job", "finish_job", "configure_repo"}
        made = await call("create_item", title="Fix login", **where)
        id = made["id"]
        assert made["repo"] == REPO
        assert (await call("claim_item", id=id))["holder"]["session_id"] == "me"
        await call("record_artifact", id=id, kind="commit", sha=A)
        assert "request_review" in str(await call("transition", True, id=id, to="merged"))
        await call("record_artifact", True, id=id, kind="code_review", sha=A, verdict="approve")
        await call("update_item", True, id=id, merge_authority="pre_approved")
        await call("ask", id=id, text="Which?")
        await call("answer", True, id=id, text="This")
        await call("next_job", True, runner="r", repo=REPO, machine="desk")
        assert (await call("get_item", True, id="x"))["error"].startswith("id:")
    Person(user).expect(id, state="stuck")


@pytest.mark.parametrize("token", [None, "wrong"])
async def test_mcp_needs_a_token(person, token):
    headers = {"Authorization": f"Bearer {token}"} if token else person.caller.headers
    response = await person.caller.client.post("/mcp", json={}, headers=headers)
    assert response.status_code == 401
    assert "error" in await response.get_json()
