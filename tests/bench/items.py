"""Items through HTTP, MCP, the command, the hook and the page, among 100 and among 10,000."""

import itertools
import json
import random
import statistics
import subprocess

from standup_client.api.board import Board
from tests.bench.hooks import wired
from tests.bench.measure import against_python, scratch_machine, timed
from tests.support.browser import chromium
from tests.support.items import REPO
from tests.support.server import Server
from tests.support.tools import STANDUP, program

ROUNDS = 200


def run(report):
    with scratch_machine() as few, scratch_machine() as many:
        users = [_with_items(machine, count) for machine, count in ((few, 100), (many, 10_000))]
        with (
            Board(users[0].url, users[0].token) as small,
            Board(users[1].url, users[1].token) as large,
        ):
            _growth(report, small, large)
            _mcp(report, many, large)
        _commands(report, many)
        _view(report, users[1])


def _with_items(machine, count):
    user = Server(machine).user()
    machine.log_in(user.url, user.token)
    with Board(user.url, user.token) as board:
        for id in range(1, count + 1):
            priority = random.choice(["urgent", "high", "normal", "low"])
            item = {"title": f"Mend fault {id}", "body": "Words. " * 50, "priority": priority}
            board.call("POST", "/ops/create_item", {**item, "repo": REPO})
            if id % 3:
                move = {"id": id, "to": "ready" if id % 3 == 1 else "closed", "reason": "Done"}
                board.call("POST", "/ops/transition", move)
    return user


def _medians(*actions):
    rounds = [[timed(action) * 1000 for action in actions] for _ in range(ROUNDS)]
    return map(statistics.median, zip(*rounds, strict=True))


def _growth(report, small, large):
    states = itertools.cycle(["ready", "ready", "backlog", "backlog"])
    requests = {
        "list_items": lambda: {"repo": REPO},
        "transition": lambda: {"id": 3, "to": next(states)},
        "get_item": lambda: {"id": random.randint(1, 100)},
    }
    for name, request in requests.items():
        base, own = _medians(
            *(
                lambda b=board, n=name, r=request: b.call("POST", f"/ops/{n}", r())
                for board in (small, large)
            )
        )
        beside = f"{own:.2f} ms against {base:.2f} ms"
        report.figure(f"{name}, 10,000 items against 100", own / base, "×", 2, beside=beside)


def _mcp(report, machine, board):
    params = {"name": "list_items", "arguments": {"repo": REPO}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    bridge = machine.start(
        STANDUP, "mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=-1
    )
    board._headers["Accept"] = "application/json, text/event-stream"

    def by_stdio():
        bridge.stdin.write(json.dumps(call).encode() + b"\n")
        bridge.stdin.flush()
        assert not json.loads(bridge.stdout.readline())["result"].get("isError")

    def by_http():
        assert not board.call("POST", "/mcp", call, 10)["result"].get("isError")

    report.figure("the first call to /mcp, which loads the SDK", timed(by_http) * 1000, "ms")
    base, *others = _medians(
        lambda: board.call("POST", "/ops/list_items", params["arguments"]), by_http, by_stdio
    )
    for way, own in zip(("/mcp", "standup mcp"), others, strict=True):
        beside = f"{own:.2f} ms against {base:.2f} ms"
        report.figure(f"list_items through {way}, against /ops", own / base, "×", beside=beside)


def _commands(report, machine):
    repo = machine.repo()
    machine.standup("init", cwd=repo)
    agent = machine.agent("a", repo)
    agent.standup("item", "claim", "1")
    agent.prompt()
    for words in (["list"], ["show", "1"], ["add", "Mend it"], ["note", "1", "So far"]):
        what = f"standup item {words[0]}, 10,000 items"
        against_python(report, what, machine, lambda w=words: agent.standup("item", *w), rounds=10)
    took = timed(lambda: agent.standup("item", "export"))
    report.figure("standup item export, 10,000 items", took, "s")
    hook = wired(machine, repo, agent)

    def edit():
        hook("PreToolUse", tool_name="Edit", tool_input={"file_path": str(repo / "src/a.py")})

    against_python(report, "hook, an edit by an item's holder, which waits", machine, edit, 1.8)


def _view(report, user):
    with chromium(program("chromium", "google-chrome")) as browser:
        page = browser.new_page()
        page.goto(user.sign_in_link())
        page.get_by_role("link", name="Items").wait_for()

        def open_view():
            page.goto(f"{user.url}/?view=items")
            page.locator(".ticket").first.wait_for()

        report.figure("the Items view opens, 10,000 items", timed(open_view), "s", 1)
