"""Calling everything that the app serves, without knowing what that is."""

import asyncio
import itertools
import json
import re
from typing import NamedTuple

from tests.support.tools import ROOT

MCP = "/mcp"


class Call(NamedTuple):
    method: str
    path: str
    # With MCP: the tool, and the names of its arguments.
    tool: str = ""
    arguments: tuple = ()


async def everything(caller, ids):
    """Each route, and each MCP tool: those are served past the route table."""
    rules = caller.app.url_map.iter_rules()
    return await routes(caller, rules, ids) + await _tools(caller)


async def routes(caller, rules, ids):
    """A variable takes each id. One that is no id also takes the names that the docs give it."""
    calls, urls = [], caller.app.url_map.bind("localhost")

    def call(rule, method, *values):
        filled = dict(zip(sorted(rule.arguments), values, strict=True))
        return Call(method, urls.build(rule.endpoint, filled, method=method))

    for rule in rules:
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
            choices = ["1"] if "<int:" in rule.rule else ids
            fillings = itertools.product(choices, repeat=len(rule.arguments))
            calls += [call(rule, method, *values) for values in fillings]
            if len(rule.arguments) == 1 and not re.search("id>|<int:|/static/", rule.rule):
                unknown, _ = await fetch(caller, call(rule, method, "no_such_name"))
                named = [call(rule, method, word) for word in _documented_words()]
                calls += [each for each in named if (await fetch(caller, each))[0] != unknown]
    return calls


async def attempt(caller, call, fields):
    """Offers every field, less those that the route names in a refusal."""
    if call.tool:
        arguments = {name: fields[name] for name in call.arguments if name in fields}
        return await fetch(
            caller, call, _rpc("tools/call", {"name": call.tool, "arguments": arguments})
        )
    fields = dict(fields)
    while True:
        status, text = await fetch(caller, call, fields)
        blamed = re.match(r'{"error":"(\w+)', text)
        if status != 400 or not blamed or fields.pop(blamed[1], None) is None:
            return status, text


async def fetch(caller, call, body=None):
    """The status and the text. Of a stream, the text is how it opens."""
    data = b"" if call.method == "GET" else json.dumps(body or {}).encode()
    headers = {
        **caller.headers,
        "Content-Type": "application/json",
        "Content-Length": str(len(data)),
        "Accept": "application/json, text/event-stream",
    }
    exchange = caller.client.request(call.path, method=call.method, headers=headers)
    async with asyncio.timeout(20), exchange as connection:
        await connection.send(data)
        await connection.send_complete()
        opening = await connection.receive()
        if call.method == "GET" and "event-stream" in connection.headers.get("Content-Type", ""):
            await connection.disconnect()
    return connection.status_code, (opening + connection.response_data).decode(errors="replace")


async def _tools(caller):
    status, listing = await fetch(caller, Call("POST", MCP), _rpc("tools/list", {}))
    assert status in (200, 404), listing
    tools = json.loads(listing)["result"]["tools"] if status == 200 else []
    return [
        Call("POST", MCP, tool["name"], tuple(tool["inputSchema"].get("properties", ())))
        for tool in tools
    ]


def _rpc(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def _documented_words():
    docs = "".join(page.read_text() for page in ROOT.glob("docs/**/*.md"))
    return sorted(set(re.findall(r"[`/]([a-z][a-z_]+)`", docs)))
