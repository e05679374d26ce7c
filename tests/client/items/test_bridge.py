"""`standup mcp`, line by line, and with the real Claude Code."""

import json
import re
import select
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from standup_client.items.bridge import Bridge
from tests.support.claude import ClaudeCode, say
from tests.support.items import Person
from tests.support.model import use
from tests.support.server import Server
from tests.support.tools import STANDUP
from tests.support.waiting import eventually

INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def replies(machine, *messages, cwd=None):
    """What one run of the bridge writes, for these lines. Text is sent as it is."""
    lines = [each if isinstance(each, str) else json.dumps(each) for each in messages]
    result = machine.standup("mcp", input="\n".join(lines), cwd=cwd)
    assert result.stderr == ""
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def stopped_board(machines, machine):
    """The user of a board that `machine` is logged in to, and that is not running."""
    user = Server(machines("host")).user()
    machine.log_in(user.url, user.token)
    user.server.stop()
    return user


def test_an_agent_is_told_of_the_tools_when_the_board_comes_back(machine, stopped_board):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    bridge = machine.start(STANDUP, "mcp", bufsize=0, **pipes)

    def read():
        assert select.select([bridge.stdout], [], [], 20)[0], "the bridge said nothing"
        return json.loads(bridge.stdout.readline())

    def ask(*arguments, **params):
        bridge.stdin.write(json.dumps(request(*arguments, **params)).encode() + b"\n")
        return read()["result"]

    assert ask(1, "initialize")["capabilities"] == {"tools": {"listChanged": True}}
    assert ask(2, "tools/list") == ask(3, "tools/list") == {"tools": []}
    assert "cannot reach the board" in ask(4, "tools/call", name="list_items")["content"][0]["text"]
    stopped_board.server.start()
    assert read() == {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
    assert "claim_item" in [tool["name"] for tool in ask(5, "tools/list")["tools"]]
    assert bridge.communicate(timeout=10) == (b"", b"")


def test_claude_code_that_started_without_the_board_gets_its_tools(machine, stopped_board, model):
    repo = machine.repo()
    machine.standup("init", cwd=repo)
    model.scripts["before"] = [{"text": "Nothing yet."}]
    model.scripts["after"] = [
        use("ToolSearch", query="+standup", max_results=20),
        use("mcp__standup__create_item", title="Fix login"),
        {"text": "It is filed."},
    ]
    terminal = ClaudeCode(machine, model).interactive(repo, "--allowedTools", "mcp__standup")
    say(terminal, "[[before]]")
    screen = terminal.expect("Nothing yet.")
    assert not any(word in screen.lower() for word in ("mcp", "error", "fail")), screen
    assert "mcp__standup" not in json.dumps(model.requests["before", 0])

    stopped_board.server.start()
    say(terminal, "/mcp")
    eventually(lambda: re.search(r"standup +\d+ tools", terminal.screen()), 20, terminal.screen)
    terminal.press("Escape")
    terminal.expect_gone("esc to close")
    say(terminal, "[[after]]")
    terminal.expect("It is filed.")
    [item] = Person(stopped_board).do("list_items")["items"]
    assert item["title"] == "Fix login"


def test_the_bridge_ends_with_its_agent_while_it_waits_for_the_board(machine):
    [listed, called] = replies(machine, request(1, "tools/list"), request(2, "tools/call"))
    assert listed["result"] == {"tools": []}
    assert "not logged in" in called["result"]["content"][0]["text"]


def test_a_batch_gets_one_array_with_an_answer_to_each_request(desk):
    batch = [
        request("a", "tools/call", name="create_item", arguments={"title": "Fix login"}),
        INITIALIZED,
        request("b", "tools/call", name="list_items"),
        request("c", "resources/list"),
        request("d", "initialize"),
        7,
    ]
    opening = request(0, "initialize", protocolVersion="2025-03-26")
    opened, answers = replies(desk, opening, [INITIALIZED], batch, cwd=desk.repo())
    assert opened["result"]["protocolVersion"] == "2025-03-26"
    assert [answer["id"] for answer in answers] == ["a", "b", "c", "d", None]
    assert "Fix login" in answers[1]["result"]["content"][0]["text"]
    assert [answer["error"]["code"] for answer in answers[2:]] == [-32601, -32600, -32600]


def test_what_is_no_request_gets_json_rpcs_error_and_a_response_gets_nothing(machine):
    response = {"jsonrpc": "2.0", "id": 1, "result": {}}
    answers = replies(machine, "[{", "[]", "{}", response, [response], request(2, "ping"))
    assert [answer["error"]["code"] for answer in answers[:3]] == [-32700, -32600, -32600]
    assert answers[3:] == [{"jsonrpc": "2.0", "id": 2, "result": {}}]


@given(st.binary(max_size=30))
def test_the_bridge_answers_a_damaged_line_with_an_error(line):
    written = []
    Bridge(dict, written.append).receive(b"}" + line)
    assert [answer["error"]["code"] for answer in written] == [-32700]
