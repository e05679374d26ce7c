"""The real Claude Code, through everything that fires no hook."""

import os
import signal

import pytest

from tests.support.claude import ClaudeCode, answer_dialog, say
from tests.support.model import Gate, use
from tests.support.server import Server
from tests.support.tools import STANDUP


@pytest.fixture
def repo(desk):
    repo = desk.repo()
    desk.standup("init", cwd=repo)
    return repo


def test_prompts_approval_refusal_escape_and_a_kill_all_show(desk, user, model, repo):
    thinking = Gate()
    model.scripts = {
        "slow": [use("Bash", command="touch x && sleep 60")],
        "refused": [use("Bash", command="touch y")],
        "thinking": [thinking],
    }
    claude = ClaudeCode(desk, model).interactive(repo)
    me = claude.session_id
    user.expect(me, state="your_turn", agent="claude", repo="api", active_branch="main")

    say(claude, "[[slow]]")
    user.expect(me, state="needs_you", waiting_for="permission: Bash", last_prompt="[[slow]]")
    answer_dialog(claude, "Enter")
    user.expect(me, state="working", activity="Bash")
    claude.press("Escape")
    user.expect(me, state="your_turn", activity=None)

    say(claude, "[[refused]]")
    user.expect(me, state="needs_you")
    answer_dialog(claude, "Escape")
    user.expect(me, state="your_turn", waiting_for=None)

    say(claude, "[[thinking]]")
    thinking.wait()
    user.expect(me, state="working")
    claude.press("Escape")
    user.expect(me, state="your_turn")
    thinking.open()

    os.kill(claude.pid, signal.SIGKILL)
    user.expect_gone(me)


def test_a_parent_waits_for_its_background_subagent(desk, user, model, repo):
    child = Gate()
    order = use("Agent", description="Read the docs", prompt="[[child]]", run_in_background=True)
    model.scripts = {"main": [order, {"text": "Delegated."}], "child": [child]}
    claude = ClaudeCode(desk, model).interactive(repo)

    say(claude, "[[main]]")
    claude.expect("Delegated.")
    row = user.expect(claude.session_id, state="waiting")
    assert [subagent["label"] for subagent in row["subagents"]] == ["Read the docs"]
    child.open()
    user.expect(claude.session_id, state="your_turn", subagents=[], last_prompt="[[main]]")

    say(claude, "/clear")
    user.expect_gone(claude.session_id)
    assert len(user.rows()) <= 1


def test_a_first_serve_shows_a_running_session_that_has_no_hooks(machine, model):
    model.scripts = {"main": [use("Bash", command="touch x")]}
    claude = ClaudeCode(machine, model).interactive(machine.repo())
    say(claude, "[[main]]")
    claude.expect("Do you want to proceed?")

    Server(machine, SECRET_KEY="")
    watch = machine.terminal(STANDUP, "watch")
    watch.expect("1 needs you")
    answer_dialog(claude, "Enter")
    watch.expect("1 your turn")
    say(claude, "/exit")
    watch.expect("No sessions")
