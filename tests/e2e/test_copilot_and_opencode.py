"""The real Copilot CLI and OpenCode, beside a co-worker who has changed src/a.py."""

import json
import os
import shlex
import signal
import time

import pytest

from tests.support.chat_completions import ChatModel
from tests.support.copilot import CopilotCli
from tests.support.model import Gate, use
from tests.support.opencode import OpenCodeCli
from tests.support.snippets import snippet
from tests.support.transcripts import timeline_of
from tests.support.waiting import eventually

STATUS = use("bash", command="standup status --goal 'Add caching'", description="Post")
# It runs until the test lets it end. Neither its words nor its output may reach the board.
SLOW = "until test -e ../go; do sleep 0.1; done; touch made; echo hunter2"


@pytest.fixture
def model():
    with ChatModel() as model:
        yield model


@pytest.fixture
def api(desk, user):
    api = desk.repo()
    desk.agent("coworker", desk.worktree(api, "login")).write("src/a.py", "a = 2\n")
    user.expect("coworker", files=["src/a.py"])
    return api


def say(terminal, text):
    terminal.type(text)
    terminal.expect(text)
    time.sleep(0.3)  # An Enter that comes at once is taken for part of a paste.
    terminal.press("Enter")


def only_row(user, agent):
    def live_rows():
        rows = user.rows().values()
        return [row for row in rows if (row["agent"], row["type"]) == (agent, "agent")]

    [row] = eventually(live_rows, 60, user.rows)
    return row["session_id"]


def finish_the_work(desk, user, session_id, helping):
    """Lets the slow command end, and then the subagent."""
    desk.write("go", "")
    helping.wait()
    row = user.expect(session_id, state="waiting", goal="Add caching", files=["src/b.py", "made"])
    assert [subagent["label"] for subagent in row["subagents"]] == ["Look around"]
    helping.open()
    user.expect(session_id, state="your_turn", subagents=[])


def expect_the_story(user, session_id, model):
    """Both agents are given the same work, and must tell it alike."""

    def timeline():
        return timeline_of(user, session_id)

    def story():
        events = sorted(timeline().get("events", []), key=lambda event: event["at"])
        told = [event for event in events if event["kind"] not in ("usage", "results")]
        return [(event["kind"], event.get("path") or event.get("label")) for event in told]

    user.expect(session_id, tokens=model.billed())
    expected = [
        *(("user", None), ("tool", "src/a.py"), ("tool", None), ("tool", "src/b.py")),
        *(("order", "Look around"), ("tool", None), ("say", None), ("finish", None)),
        *(("report", "Look around"), ("say", None), ("finish", None)),
    ]
    eventually(lambda: story() == expected, explain=story)
    assert [agent.get("label") for agent in timeline()["agents"]] == [None, "Look around"]
    assert "hunter2" not in json.dumps([timeline(), user.rows()])
    assert session_id in model.heard("work", 0)
    assert "<name>standup</name>" in model.heard("work", 0)
    # An answer that takes the board over 300 ms, as under load, comes with the next tool call.
    assert model.heard("work", 3).count("unmerged changes") == 1


def test_copilot_is_one_row_although_it_is_wired_three_ways(desk, user, model, api):
    copilot = CopilotCli(desk, model, api)
    desk.standup("init", "--agent", "claude", "copilot", cwd=api)
    assert "Copilot CLI" in desk.standup("init", "--global").stdout
    assert "Copilot CLI" in desk.standup("doctor", cwd=api).stdout
    helping = Gate()
    task = {"agent_type": "general-purpose", "name": "scout", "description": "Look around"}
    model.scripts = {
        "work": [
            use("view", path=api / "src/a.py"),
            use("bash", command=SLOW, description="Wait"),
            use("create", path=api / "src/b.py", file_text="b = 1\n"),
            use("task", **task, prompt="[[help]]"),
        ],
        "help": [STATUS, helping],
        "refused": [use("bash", command="touch other", description="Touch")],
        "broken": [{"error": 400}],
    }
    _, *flags = shlex.split(snippet("agents/copilot.md", "--allow-tool"))

    terminal = copilot.interactive(api, *flags, "--allow-tool=write", "--allow-all-paths")
    terminal.expect("? help", 60)
    say(terminal, "[[work]]")
    me = only_row(user, "copilot")
    user.expect(me, state="needs_you", waiting_for="permission: shell", last_prompt="[[work]]")
    terminal.expect("Do you want")
    terminal.press("Enter")
    user.expect(me, state="working", activity="Bash")
    finish_the_work(desk, user, me, helping)
    expect_the_story(user, me, model)
    assert set(user.rows()) == {me, "coworker"}

    say(terminal, "[[refused]]")
    user.expect(me, state="needs_you")
    terminal.expect("Do you want")
    terminal.press("Escape")
    user.expect(me, state="your_turn")
    say(terminal, "[[broken]]")
    user.expect(me, state="needs_you", waiting_for="API error")
    os.killpg(terminal.pid, signal.SIGKILL)
    user.expect_gone(me)
    user.expect(f"parked:{me}", goal="Add caching")


def test_copilot_that_runs_only_claudes_hooks_is_still_copilot(desk, user, model, api):
    desk.standup("init", "--agent", "claude", cwd=api)
    ending = Gate({"error": 400})
    model.scripts = {"brief": [use("bash", command="touch made", description="Touch"), ending]}
    process = CopilotCli(desk, model, api).headless(api, "[[brief]]")
    ending.wait()
    me = only_row(user, "copilot")
    # Nobody was asked about the command, which was refused.
    user.expect(me, state="working", last_prompt="[[brief]]", tokens=model.billed())
    assert me in model.heard("brief", 0)
    os.killpg(process.pid, signal.SIGKILL)
    user.expect_gone(me)
    ending.open()


def test_opencode_is_one_row_although_it_is_wired_two_ways(desk, user, model, api):
    permission = json.loads(snippet("agents/opencode.md", '"permission"'))["permission"]
    opencode = OpenCodeCli(desk, model, permission=permission)
    desk.standup("init", "--agent", "opencode", cwd=api)
    assert "OpenCode" in desk.standup("init", "--global").stdout
    assert "OpenCode" in desk.standup("doctor", cwd=api).stdout
    helping = Gate()
    model.scripts = {
        "work": [
            use("read", filePath=api / "src/a.py"),
            use("bash", command=SLOW),
            use("write", filePath=api / "src/b.py", content="b = 1\n"),
            use("task", subagent_type="general", description="Look around", prompt="[[help]]"),
        ],
        "help": [STATUS, helping],
        "refused": [use("bash", command="touch other")],
        "broken": [{"error": 400}],
        "limit": [{"error": 429, "code": "GoUsageLimitError", "headers": {"retry-after": "3600"}}],
    }

    terminal = opencode.interactive(api)
    terminal.expect("Ask anything", 60)
    say(terminal, "[[work]]")
    me = only_row(user, "opencode")
    user.expect(me, 45, state="needs_you", waiting_for="permission: bash", last_prompt="[[work]]")
    terminal.expect("Allow once")
    terminal.press("Enter")
    user.expect(me, state="working", activity="bash")
    finish_the_work(desk, user, me, helping)
    expect_the_story(user, me, model)
    assert "unmerged" not in terminal.screen()

    say(terminal, "[[refused]]")
    user.expect(me, state="needs_you")
    terminal.expect("Allow once")
    terminal.press("Escape")
    user.expect(me, state="your_turn")
    say(terminal, "[[broken]]")
    user.expect(me, state="needs_you", waiting_for="API error")

    say(terminal, "/new")
    terminal.expect("Ask anything")
    say(terminal, "[[limit]]")
    user.expect_gone(me)
    second = only_row(user, "opencode")
    user.expect(second, state="needs_you", waiting_for="usage limit")
    os.killpg(terminal.pid, signal.SIGKILL)
    user.expect_gone(second)


def test_an_opencode_run_leaves_in_order_and_its_fork_counts_only_its_own(desk, user, model, api):
    opencode = OpenCodeCli(desk, model)
    desk.standup("init", "--shared", "--agent", "opencode", cwd=api)
    ending, forked = Gate(), Gate()
    model.scripts = {"brief": [STATUS, ending], "fork": [use("glob", pattern="*"), forked]}
    process = opencode.headless(api, "[[brief]]")
    ending.wait()
    me = only_row(user, "opencode")
    user.expect(me, state="working", goal="Add caching", tokens=model.billed())
    ending.open()
    assert process.wait(60) == 0
    eventually(lambda: timeline_of(user, me).get("tokens") == model.billed())
    assert set(user.rows()) == {"coworker"}

    model.replies.clear()
    process = opencode.headless(api, "[[fork]]", "--session", me, "--fork")
    forked.wait()
    user.expect(only_row(user, "opencode"), tokens=model.billed())
    forked.open()
    assert process.wait(60) == 0
