"""Copilot CLI's recorded hooks and logs."""

import json

import pytest

from standup_client.agents.copilot.records import CopilotReader
from standup_client.agents.events import Advice, AgentEvent, Kind
from standup_client.agents.registry import ADAPTERS, adapter_for
from standup_client.base.loose import Fields
from standup_client.transcripts.reader import timestamp
from tests.support.recordings import read_whole, recorded

COPILOT = ADAPTERS["copilot"]
HOOKS = [line["payload"] for line in recorded("copilot/hooks.jsonl")]
LOG = recorded("copilot/events.jsonl")
SESSION = HOOKS[0]["session_id"]
IN_A_HOOK = {"COPILOT_PROJECT_DIR": "/home/dev/api", "COPILOT_CLI": "1"}


def write_log(machine, records):
    text = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    return machine.write(f".copilot/session-state/{SESSION}/events.jsonl", text)


def log_until(kind, nth=1):
    ends = [index for index, record in enumerate(LOG) if record["type"] == kind]
    return LOG[: ends[nth - 1] + 1]


@pytest.fixture
def hear(relay, machine, monkeypatch):
    """Sends a payload as if by Claude Code's wiring, from a process that lives."""
    monkeypatch.setattr(COPILOT, "process", lambda env: ADAPTERS["claude"].process(relay.env))
    return lambda payload, **env: relay.hear(
        {**payload, "cwd": str(machine.home)}, **IN_A_HOOK, **env
    )


def test_hooks_alone_follow_turns_questions_and_subagents(relay, hear):
    states = []
    for payload in HOOKS:
        hear(payload)
        session = relay.state.sessions[SESSION]
        if session.ending:
            break
        state = (session.shown.state, session.foremost.waiting_for)
        if state not in states[-1:]:
            states.append(state)
    idle, working, waiting = ("your_turn", ""), ("working", ""), ("waiting", "subagents")
    assert states == [
        *(idle, working, waiting, working, idle),
        *(working, ("needs_you", "a question"), working, idle),
        *(working, waiting, idle, working, idle),
    ]
    assert list(relay.state.sessions) == [SESSION]
    assert (session.agent, session.titles.last_prompt) == ("copilot", "[[bg]]")


@pytest.mark.parametrize(
    ("records", "state", "waiting_for"),
    [
        (log_until("tool.execution_start"), "working", ""),
        (log_until("permission.requested"), "needs_you", "permission: shell"),
        (log_until("permission.completed"), "working", ""),
        (log_until("session.usage_checkpoint"), "your_turn", ""),
        (log_until("abort"), "your_turn", ""),
        ([*log_until("abort"), log_until("permission.completed", nth=2)[-1]], "your_turn", ""),
        (log_until("session.error"), "needs_you", "API error"),
        (log_until("user.message", nth=5), "working", ""),
    ],
)
def test_the_log_tells_what_no_hook_does(relay, machine, hear, records, state, waiting_for):
    session = hear(HOOKS[1], at=str(timestamp(HOOKS[1]["timestamp"])))
    write_log(machine, records)
    relay.wait(1)
    assert (session.shown.state, session.foremost.waiting_for) == (state, waiting_for)


@pytest.mark.parametrize(
    ("error", "is_parked"),
    [
        ({"errorType": "quota", "errorCode": "quota_exceeded"}, True),
        ({"errorType": "rate_limit", "errorCode": "user_weekly_rate_limited"}, True),
        ({"errorType": "rate_limit", "statusCode": 429}, False),
    ],
)
def test_only_a_plans_limit_parks_the_work(relay, machine, hear, error, is_parked):
    session = hear(HOOKS[1], at=str(timestamp(HOOKS[1]["timestamp"])))
    *before, last = log_until("session.error")
    write_log(machine, [*before, {**last, "data": error}])
    relay.wait(1)
    assert (session.shown.state, bool(session.parking)) == ("needs_you", is_parked)


def test_an_agent_that_copilot_starts_is_not_taken_for_it():
    in_its_shell = {"COPILOT_CLI": "1", "COPILOT_AGENT_SESSION_ID": SESSION}
    assert adapter_for("gemini", Fields(HOOKS[0]), in_its_shell).name == "gemini"
    assert adapter_for("claude", Fields(HOOKS[0]), IN_A_HOOK) is COPILOT


def test_a_patch_names_its_files():
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Add File: b.py\n+b\n*** End Patch"
    tool = COPILOT.tool(Fields({"tool_name": "Edit", "tool_input": patch}))
    assert tool.edits == ("a.py", "b.py")


def test_a_denial_is_worded_as_copilot_expects():
    reply = COPILOT.reply(AgentEvent(Kind.TOOL_START, "s"), Advice("No", deny=True))
    assert reply == {"permissionDecision": "deny", "permissionDecisionReason": "No"}


def test_the_timeline_has_the_tokens_that_copilot_itself_totalled(machine):
    transcript, entries = read_whole(CopilotReader, machine.home, write_log(machine, LOG))
    assert transcript.tokens == {
        "input": 1500,
        "output": 600,
        "cache_read": 45000,
        "cache_write": 0,
    }
    assert [agent.tokens["output"] for agent in transcript.agents()] == [480, 80, 40]
    reports = [(entry.label, entry.text) for entry in entries if entry.kind == "report"]
    assert reports == [("Look around", "Subdone"), ("In back", "Subdone")]
    problems = [entry.problem for entry in entries if entry.problem]
    assert problems == ["interrupted", "API error", "API error"]
    assert "touch" not in repr(entries)


def test_a_fork_counts_only_its_own_tokens(machine):
    records = recorded("copilot/fork.jsonl")
    path = write_log(machine, records)
    # Six replies and a compaction were the parent's, and six replies came after.
    assert read_whole(CopilotReader, machine.home, path)[0].tokens["output"] == 13 * 40
    path.with_name("workspace.yaml").write_text(f"created_at: {records[0]['timestamp']}\n")
    assert read_whole(CopilotReader, machine.home, path)[0].tokens["output"] == 6 * 40
