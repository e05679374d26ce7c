"""The real Codex CLI: whose settings a session has, and what only its own files tell."""

import contextlib
import json
import os
import signal
import time

import pytest

from tests.e2e.test_other_agents import PATCH
from tests.support.codex import CodexCli, say, trust_hooks
from tests.support.dialects import ResponsesModel, cost_of, plan_limit, wait_for_subagent
from tests.support.model import Gate, use
from tests.support.server import Server
from tests.support.snippets import snippet
from tests.support.transcripts import timeline_of
from tests.support.waiting import eventually


@pytest.fixture
def repo(desk):
    return desk.repo()


@pytest.fixture
def model():
    with ResponsesModel() as model:
        yield model


@pytest.fixture
def codex(desk, model, repo):
    with contextlib.closing(CodexCli(desk, model, repo)) as codex:
        desk.standup("init", "--global", "--agent", "codex")
        desk.write(".codex/rules/standup.rules", snippet("agents/codex.md", "prefix_rule"))
        yield codex


def new_row(user, *known):
    def others():
        rows = user.rows().values()
        return {row["session_id"] for row in rows if row["type"] == "agent"} - set(known)

    [session_id] = eventually(others, 45)
    return session_id


def ready(terminal):
    terminal.expect("Ask Codex", 45)
    return terminal


def post(goal):
    return use("exec_command", cmd=f"standup status --goal '{goal}'")


def test_each_terminal_of_the_background_server_keeps_its_own_board_and_level(
    desk, machines, user, repo, model, codex
):
    client = Server(machines("client")).user()
    busy = Gate()
    model.scripts = {"first": [post("One")], "second": [post("Two")], "hold": [busy]}
    at_client = {"STANDUP_URL": client.url, "STANDUP_TOKEN": client.token}
    first = codex.with_server(repo, **at_client, STANDUP_SHARE="full")
    trust_hooks(first)
    say(ready(first), "For the client [[first]]")
    one = new_row(client)
    client.expect(one, goal="One", last_prompt="For the client [[first]]", state="your_turn")

    second = ready(codex.with_server(repo, STANDUP_SHARE="facts"))
    say(second, "A private matter [[second]]")
    two = new_row(user)
    user.expect(two, goal="Two", state="your_turn", last_prompt=None, tokens=cost_of(2))
    assert two in model.heard("second", 0), "the answer of its own relay did not come back"
    assert list(client.rows()) == [one]

    # It works on with its terminal closed, and through a restart of both relays.
    say(second, "Still private [[hold]]")
    busy.wait()
    user.expect(two, state="working")
    second.close()
    for pid in desk.relays():
        os.kill(pid, signal.SIGKILL)
    busy.open()
    user.expect(two, state="your_turn", tokens=cost_of(3))
    assert "private" not in json.dumps([user.rows(), timeline_of(user, two)])
    assert (list(client.rows()), list(user.rows())) == ([one], [two])

    third = ready(codex.with_server(repo, "resume", two, **at_client))
    say(third, "Now for the client [[first]]")
    client.expect(two, goal="One", last_prompt="Now for the client [[first]]")
    user.expect_gone(two)

    assert codex.headless(repo, "[[second]]").wait(60) == 0
    assert set(client.rows()) == {one, two}
    eventually(lambda: len(user.request("GET", "/timelines").json()["timelines"]) == 2)
    assert "background server" in desk.standup("doctor", cwd=repo).stdout


def test_an_api_error_needs_you_and_a_usage_limit_parks_the_work(user, repo, model, codex):
    resets_at = int(time.time()) + 3600
    busy = Gate()
    model.scripts = {
        "down": [{"error": 500}],
        "throttled": [{"error": 429}],
        "limit": [post("Add caching"), plan_limit(resets_at)],
        "again": [busy],
    }
    terminal = codex.interactive(repo)
    trust_hooks(terminal)
    say(ready(terminal), "[[down]]")
    me = new_row(user)
    user.expect(me, state="needs_you", waiting_for="API error")
    say(terminal, "[[throttled]]")
    user.expect(me, state="needs_you", waiting_for="API error: rate limit")
    assert list(user.rows()) == [me]
    say(terminal, "/quit")
    user.expect_gone(me)

    assert codex.headless(repo, "resume", me, "[[limit]]").wait(60) == 1
    user.expect(f"parked:{me}", goal="Add caching")
    user.expect_gone(me)
    handoff = user.rows()[f"parked:{me}"]["handoff"]
    assert (handoff["reason"], handoff["resets_at"]) == ("usage limit", resets_at)

    terminal = ready(codex.interactive(repo, "resume", me))
    say(terminal, "[[again]]")
    busy.wait()
    user.expect(me, state="working")
    busy.open()
    user.expect(me, state="your_turn", tokens=cost_of(2))
    model.scripts["limit"][1] = plan_limit(resets_at + 60)
    say(terminal, "[[limit]]")
    user.expect(me, state="needs_you", waiting_for="usage limit")
    eventually(lambda: user.expect(f"parked:{me}")["handoff"]["resets_at"] == resets_at + 60)


def test_an_approved_command_that_runs_long_is_work_again(user, repo, model, codex):
    busy = Gate()
    escalated = {"sandbox_permissions": "require_escalated", "yield_time_ms": 300}
    model.scripts = {"serve": [use("exec_command", cmd="sleep 60", **escalated), busy]}
    bypass = "--dangerously-bypass-hook-trust"
    # A session that began where nobody could be asked.
    assert codex.headless(repo, bypass, "Hello").wait(60) == 0
    [me] = [path.stem[-36:] for path in codex.machine.home.rglob("rollout-*.jsonl")]
    terminal = codex.interactive(repo, "resume", me)
    trust_hooks(terminal)
    say(ready(terminal), "[[serve]]")
    user.expect(me, 45, state="needs_you", waiting_for="permission: Bash")
    terminal.expect("Would you like to run")
    eventually(lambda: terminal.press("Enter") or "You approved" in terminal.screen())
    busy.wait()
    user.expect(me, state="working")
    terminal.press("Escape")
    user.expect(me, state="your_turn")
    busy.open()
    say(terminal, "/quit")
    user.expect_gone(me)


def test_every_billed_token_counts_once_with_subagents_a_resume_and_a_fork(
    user, repo, model, codex
):
    def spawn(message, **options):
        return use("multi_agent_v1.spawn_agent", message=message, **options)

    looking = Gate({"text": "Found two."})
    model.scripts = {
        "work": [
            use("apply_patch", patch=PATCH),
            spawn("Find callers [[child]]", fork_context=True),
            wait_for_subagent,
            spawn("Fail [[down]]"),
            wait_for_subagent,
        ],
        "child": [use("exec_command", cmd="echo hunter2"), looking],
        "down": [{"error": 500}],
        "more": [],
    }
    terminal = codex.interactive(repo)
    trust_hooks(terminal)
    say(ready(terminal), "Add a module [[work]]")
    looking.wait()
    me = new_row(user)
    eventually(lambda: "Find callers" in json.dumps(user.rows()), explain=user.rows)
    looking.open()
    user.expect(me, 30, state="your_turn", tokens=cost_of(8), title="A scripted session")
    assert len(model.replies) == 8
    page = eventually(lambda: (page := timeline_of(user, me))["tokens"] == cost_of(8) and page)
    agents = {agent.get("label"): agent["tokens"] for agent in page["agents"]}
    assert agents == {
        None: cost_of(6),
        "Find callers [[child]]": cost_of(2),
        "Fail [[down]]": cost_of(0),
    }
    assert page["source"] == "transcript"
    assert "hunter2" not in json.dumps(page)
    say(terminal, "/quit")
    user.expect_gone(me)

    say(ready(codex.interactive(repo, "resume", me)), "[[more]]")
    user.expect(me, 30, state="your_turn", tokens=cost_of(9))
    say(ready(codex.interactive(repo, "fork", me)), "[[more]]")
    user.expect(new_row(user, me), state="your_turn", tokens=cost_of(1))
