"""The real Gemini CLI, and what only its own files tell."""

import json

import pytest

from tests.e2e.test_codex import new_row
from tests.support.codex import say
from tests.support.dialects import GeminiModel, cost_of, daily_quota
from tests.support.gemini import GeminiCli
from tests.support.model import Gate, use
from tests.support.transcripts import timeline_of
from tests.support.waiting import eventually


@pytest.fixture
def repo(desk):
    return desk.repo()


@pytest.fixture
def model():
    with GeminiModel() as model:
        yield model


@pytest.fixture
def gemini(desk, model):
    gemini = GeminiCli(desk, model)
    desk.standup("init", "--global", "--agent", "gemini")
    return gemini


def test_a_refusal_esc_an_error_and_a_limit_each_end_the_turn(desk, user, repo, model, gemini):
    busy = Gate()
    model.scripts = {
        "ask": [use("run_shell_command", command="touch made.txt")],
        "hold": [busy],
        "limit": [daily_quota()],
        "bad": [{"error": 400}],
    }
    terminal = gemini.interactive(repo)
    me = new_row(user)
    say(terminal, "[[ask]]")
    user.expect(me, 45, state="needs_you", waiting_for="permission: shell")
    terminal.expect("Allow once")
    terminal.press("Escape")
    user.expect(me, state="your_turn")

    say(terminal, "[[hold]]")
    busy.wait()
    user.expect(me, state="working")
    terminal.press("Escape")
    user.expect(me, state="your_turn")
    busy.open()

    say(terminal, "[[bad]]")
    user.expect(me, state="needs_you", waiting_for="API error")
    assert list(user.rows()) == [me]

    desk.standup("status", "--goal", "Add caching", "--session-id", me, cwd=repo)
    say(terminal, "[[limit]]")
    terminal.expect("Keep trying")
    terminal.press("2")
    user.expect(me, state="needs_you", waiting_for="usage limit")
    assert user.expect(f"parked:{me}")["handoff"]["reason"] == "usage limit"
    say(terminal, "/quit")
    user.expect_gone(me)

    gemini.interactive(repo, "--resume", me)
    user.expect(me, 30, state="your_turn", tokens=cost_of(1))


def test_every_billed_token_counts_once_with_a_subagent_and_a_fork(desk, user, repo, model, gemini):
    model.scripts = {
        "work": [
            {"text": "Looking.", **use("read_file", file_path="src/a.py")},
            use("invoke_agent", agent_name="generalist", prompt="Find callers [[child]]"),
        ],
        "child": [use("complete_task", result={"response": "Found two."})],
        "more": [],
    }
    terminal = gemini.interactive(repo)
    me = new_row(user)
    say(terminal, "Look around [[work]]")
    user.expect(me, 45, state="your_turn", tokens=cost_of(4))
    assert len(model.replies) == 4

    def agents():
        return {each.get("label"): each["tokens"] for each in timeline_of(user, me)["agents"]}

    expected = {None: cost_of(3), "Find callers [[child]]": cost_of(1)}
    eventually(lambda: agents() == expected, explain=agents)
    events = timeline_of(user, me)["events"]
    assert [event["beat"] for event in events if event["kind"] == "tool"] == ["read 1 file"]
    assert "a = 1" not in json.dumps(events)

    [chat] = desk.home.glob(".gemini/tmp/*/chats/session-*.jsonl")
    gemini.interactive(repo, "--session-file", chat, "--prompt-interactive", "[[more]]")
    user.expect(new_row(user, me), 45, state="your_turn", tokens=cost_of(1))
