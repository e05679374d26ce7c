"""The plugin, run on what OpenCode was recorded to give it, and OpenCode's recorded database."""

import contextlib
import json
import shlex
import sqlite3

import pytest

from standup_client.agents.events import Kind
from standup_client.agents.opencode import database
from standup_client.agents.opencode.meanings import failure
from standup_client.agents.opencode.records import OpenCodeReader
from standup_client.agents.registry import ADAPTERS
from standup_client.base.loose import Fields
from tests.support.recordings import read_whole, recorded
from tests.support.tools import program

CALLS = recorded("opencode/plugin.jsonl")
ROWS = recorded("opencode/database.jsonl")
SESSION = ROWS[0]["id"]

# Calls the plugin's handlers as OpenCode would, and prints what they made of their arguments.
DRIVER = """
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Standup } from "./plugin.mjs";
const { calls, dialogMs } = JSON.parse(readFileSync(0));
const sessions = {};
const client = { session: { get: async ({ path }) => ({ data: sessions[path.id] }) } };
const handlers = await Standup({ client });
for (const call of calls) {
  const { type, properties } = call.arguments[0]?.event ?? {};
  if (type === "session.created") sessions[properties.info.id] = properties.info;
  await handlers[call.handler](...call.arguments).catch((error) => { call.thrown = error.message; });
  if (type?.endsWith(".asked")) await setTimeout(dialogMs);
}
console.log(JSON.stringify(calls));
"""


def run_plugin(machine, command, calls=CALLS, dialog_ms=0):
    machine.write("plugin.mjs", ADAPTERS["opencode"].own_file(command))
    given = json.dumps({"calls": calls, "dialogMs": dialog_ms})
    result = machine.run(program("node"), machine.write("driver.mjs", DRIVER), input=given)
    assert not result.stderr
    return json.loads(result.stdout)


def hooks_run(machine, **options):
    log = machine.home / "hooks.jsonl"
    run_plugin(machine, f"{{ cat; echo; }} >> {shlex.quote(str(log))}", **options)
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_a_recorded_session_goes_through_its_states(machine, relay):
    states = []
    for payload in hooks_run(machine, dialog_ms=350):
        session = relay.hear({**payload, "cwd": str(machine.home)}, agent="opencode")
        state = session.foremost.waiting_for or session.shown.state
        if state not in states[-1:]:
            states.append(state)
    assert states == [
        *("your_turn", "working", "permission: bash", "working", "subagents", "working"),
        *("your_turn", "working", "your_turn"),  # Esc.
        *("working", "permission: bash", "working", "your_turn"),
        *("working", "API error"),
        *("working", "a question", "working", "your_turn"),
        *("working", "your_turn"),  # Esc, while it retried.
    ]
    assert list(relay.state.sessions) == [SESSION]
    assert not session.ending.crashed


def test_a_request_that_is_answered_at_once_needs_nobody(machine):
    hooks = [payload["hook_event_name"] for payload in hooks_run(machine)]
    assert "Answer" in hooks
    assert "Ask" not in hooks


@pytest.mark.parametrize("command", ["exit 2", "/gone/python", "echo '{'", "echo null"])
def test_a_hook_that_fails_changes_nothing_in_opencode(machine, command):
    assert run_plugin(machine, command) == CALLS


def test_a_denial_stops_the_tool(machine):
    calls = run_plugin(machine, """echo '{"deny": "Claim it first"}'""")
    thrown = {(call["handler"], call["thrown"]) for call in calls if "thrown" in call}
    assert thrown == {("tool.execute.before", "Claim it first")}


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (429, '{"type": "usage_limit_reached"}', (Kind.LIMIT, "usage limit")),
        (429, '{"code": "insufficient_quota"}', (Kind.LIMIT, "usage limit")),
        (429, "Slow down", (Kind.FAIL, "API error: rate limit")),
        (401, "", (Kind.FAIL, "API error: sign-in")),
    ],
)
def test_only_a_plans_limit_is_a_usage_limit(status, body, expected):
    error = {"name": "APIError", "data": {"statusCode": status, "responseBody": body}}
    assert failure(Fields(error)) == expected


def store(path, rows):
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        for row in rows:
            values = {name: value for name, value in row.items() if name != "table"}
            if isinstance(values.get("data"), dict):
                values["data"] = json.dumps(values["data"])
            columns, marks = ", ".join(values), ", ".join("?" * len(values))
            table = f"{row['table']} ({columns}, PRIMARY KEY (id))"
            connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            connection.execute(f"REPLACE INTO {row['table']} VALUES ({marks})", [*values.values()])
    return database.address_of(str(path), SESSION)


def test_history_gives_the_same_timeline_in_blocks_of_any_size(tmp_path, monkeypatch):
    address = store(tmp_path / "a #?.db", ROWS)
    transcript, entries = read_whole(OpenCodeReader, tmp_path, address)
    assert transcript.tokens == {"input": 800, "output": 320, "cache_read": 24000, "cache_write": 0}
    assert [(agent.label, agent.tokens["output"]) for agent in transcript.agents()] == [
        (None, 280),
        ("Look around", 40),
    ]
    assert [entry.text for entry in entries if entry.kind == "report"] == ["Subdone"]
    assert [entry.problem for entry in entries if entry.problem][:2] == ["interrupted", "API error"]
    assert "touch" not in repr(entries)
    assert "a = 1" not in repr(entries)

    monkeypatch.setattr(database, "ROWS_A_BLOCK", 3)
    assert read_whole(OpenCodeReader, tmp_path, address)[1] == entries


def test_a_row_that_changes_or_is_damaged_adds_nothing(tmp_path):
    address = store(tmp_path / "opencode.db", ROWS)
    transcript, _ = read_whole(OpenCodeReader, tmp_path, address)
    tokens = transcript.tokens
    later = ROWS[-1]["time_updated"] + 60_000
    parts = [{**row, "time_updated": later} for row in ROWS if row["table"] == "part"]
    damaged = {**parts[0], "id": "damaged", "data": "{"}
    store(tmp_path / "opencode.db", [*parts, damaged, {**parts[0], "id": "new"}])
    assert transcript.poll()
    assert [entry.id for entry in transcript.take()] == ["user:new"]
    assert transcript.tokens == tokens
    assert not transcript.poll()


def test_a_database_that_is_not_there_is_not_made(tmp_path):
    with pytest.raises(OSError, match="unable to open"):
        read_whole(OpenCodeReader, tmp_path, tmp_path / "opencode.db" / SESSION)
    assert not (tmp_path / "opencode.db").exists()
