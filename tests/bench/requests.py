"""Requests a second under wrk with 32 connections, against a bare Quart route."""

import json
import re
import statistics
import subprocess
import sys
import uuid
from pathlib import Path

from tests.bench.measure import scratch_machine
from tests.support.server import Server

SECONDS, ROUNDS = 3, 3
# `@n@` is a number that grows, so that every request changes a row and has to be committed.
SCRIPT = """
local body, n = [==[%s]==], 0
wrk.headers["Content-Type"] = "application/json"
request = function()
  n = n + 1
  return wrk.format("POST", nil, nil, (body:gsub("@n@", n):gsub("@id@", n %% %d)))
end
"""
PLACE = {"repo": "api", "repo_id": "github.com/acme/api", "active_branch": "feat/login-timeout"}


def post(session_id):
    story = {"goal": "Fix the login timeout on slow networks", "current_step": "Step @n@"}
    return {"session_id": session_id, "machine": "desk", **PLACE, **story}


def batch():
    def report(number):
        path = f"/home/me/api-@id@-{number}"
        return {
            "session_id": f"s-@id@-{number}",
            **PLACE,
            "vouched": True,
            "agent": "claude",
            "path": path,
            "turn": "t",
            "worked": True,
            "activity": "Edit src/@n@.py",
            "last_prompt": "Fix the login timeout",
            "worktrees": [{"path": path, "branch": PLACE["active_branch"]}],
        }

    return {"relay": "r@n@", "seq": 1, "machine": "desk", "sessions": list(map(report, range(10)))}


def run(report):
    for rows in (200, 2000):
        with scratch_machine() as machine:
            _measure(report, machine, rows)


def _measure(report, machine, rows):
    server = Server(machine)
    bare = machine.start(
        sys.executable, "-P", Path(__file__).with_name("bare.py"), stdout=subprocess.PIPE
    )
    echo = f"http://127.0.0.1:{int(bare.stdout.readline())}/echo"
    writer, relay = server.user("writer"), server.user("relay")

    def rate(url, user, body=None, ids=rows):
        script = machine.write(
            f"{uuid.uuid4()}.lua", SCRIPT % (json.dumps(body), ids) if body else ""
        )
        command = ["wrk", "-t1", "-c32", f"-d{SECONDS}", "--timeout", "10", "-s", script]
        output = machine.run(*command, "-H", f"Authorization: Bearer {user.token}", url).stdout
        assert "Non-2xx" not in output, output
        return float(re.search(r"Requests/sec:\s+([\d.]+)", output)[1])

    rounds = [
        (
            rate(echo, writer, post("s-@id@")),
            rate(f"{server.url}/sessions", writer, post("s-@id@")),
            rate(f"{server.url}/events", relay, batch(), rows // 10) * 10,
            rate(f"{server.url}/sessions", writer),
        )
        for _ in range(ROUNDS)
    ]
    assert len(writer.rows()) == len(relay.rows()) == rows
    base, *rates = map(statistics.median, zip(*rounds, strict=True))
    targets = {
        "POST /sessions, committed": 0.9,
        "updates through /events, in tens": 3.6,
        "GET /sessions": 0.62,
    }
    for (what, target), own in zip(targets.items(), rates, strict=True):
        beside = f"{own:.0f}/s against {base:.0f}/s"
        report.figure(
            f"{what}, {rows} rows",
            own / base,
            "×",
            at_least=target if rows == 200 else None,
            beside=beside,
        )
