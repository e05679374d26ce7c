"""The real Codex and Gemini CLIs, beside a co-worker who has changed src/a.py."""

import os
import signal

import pytest

from tests.support.codex import CodexCli, say, trust_hooks
from tests.support.dialects import GeminiModel, ResponsesModel
from tests.support.gemini import GeminiCli
from tests.support.model import Gate, use
from tests.support.snippets import snippet
from tests.support.waiting import eventually

PATCH = "*** Begin Patch\n*** Add File: src/b.py\n+b = 1\n*** End Patch\n"


@pytest.fixture
def repo(desk, user):
    repo = desk.repo()
    coworker = desk.agent("coworker", desk.worktree(repo, "login"))
    coworker.write("src/a.py", "a = 2\n")
    user.expect("coworker", files=["src/a.py"])
    return repo


def rows_of(user, agent):
    rows = user.rows().values()
    return [row["session_id"] for row in rows if (row["agent"], row["type"]) == (agent, "agent")]


def test_codex_is_on_the_board_once_its_hooks_are_trusted(desk, user, repo):
    with ResponsesModel() as model:
        codex = CodexCli(desk, model, repo)
        worktree = desk.worktree(repo, "cache")
        assert "Hooks need review" in desk.standup("init", "--agent", "codex", cwd=worktree).stdout
        assert "Hooks need review" in desk.standup("doctor", cwd=worktree, check=False).stdout
        busy, ending = Gate(), Gate()
        status = use("exec_command", cmd="standup status --goal 'Add caching'")
        escalate = use("exec_command", cmd="ls", sandbox_permissions="require_escalated")
        model.scripts = {
            "work": [
                use("exec_command", cmd="sed -n '1,20p' a.py", workdir=worktree / "src"),
                use("apply_patch", patch=PATCH),
                status,
                busy,
            ],
            "ask": [escalate],
            "allowed": [status, escalate, ending],
        }

        terminal = codex.interactive(worktree)
        trust_hooks(terminal)
        terminal.expect("Ask Codex")
        say(terminal, "[[work]]")
        busy.wait()
        [me] = eventually(lambda: rows_of(user, "codex"))
        user.expect(me, state="working", files=["src/b.py"], last_prompt="[[work]]", goal=None)
        assert me in model.heard("work", 0)
        assert "standup/SKILL.md" in model.heard("work", 0)
        assert "unmerged changes" not in model.heard("work", 0)
        assert "src/a.py" in model.heard("work", 1).partition("unmerged changes")[2]
        assert "sandbox has no network" in model.heard("work", 3)
        busy.open()
        user.expect(me, state="your_turn")

        say(terminal, "[[ask]]")
        user.expect(me, state="needs_you", waiting_for="permission: Bash")
        terminal.expect("Would you like to run")
        terminal.press("Escape")
        user.expect(me, state="your_turn")
        os.killpg(terminal.pid, signal.SIGKILL)
        user.expect_gone(me)

        desk.standup("doctor", cwd=worktree)
        desk.write(".codex/rules/standup.rules", snippet("agents/codex.md", "prefix_rule"))
        process = codex.headless(worktree, "[[allowed]]")
        ending.wait()
        [me] = eventually(lambda: rows_of(user, "codex"))
        user.expect(me, goal="Add caching", state="working", activity="Bash")
        ending.open()
        assert process.wait(60) == 0
        user.expect_gone(me)


def test_gemini_is_wired_globally_where_it_is_installed(desk, user, repo):
    with GeminiModel() as model:
        gemini = GeminiCli(desk, model)
        gemini.env["CLAUDE_CODE_SESSION_ID"] = "coworker"  # As if that session had started it.
        assert "Gemini CLI" in desk.standup("init", "--global").stdout
        desk.write(".gemini/policies/standup.toml", snippet("agents/gemini.md", "[[rule]]"))
        busy, ending = Gate(), Gate()
        model.scripts = {
            "work": [
                use("read_file", file_path="src/a.py"),
                use("run_shell_command", command="standup status --goal 'Add caching'"),
                use("write_file", file_path="src/b.py", content="b = 1\n"),
                busy,
            ],
            "brief": [ending],
        }

        terminal = gemini.interactive(repo)
        [me] = eventually(lambda: rows_of(user, "gemini"))
        user.expect(me, state="your_turn", repo="api")
        say(terminal, "[[work]]")
        user.expect(me, 45, state="needs_you", waiting_for="permission: edit", goal="Add caching")
        terminal.expect("Apply this change?")
        terminal.press("Enter")
        busy.wait()
        user.expect(me, state="working", files=["src/b.py"], last_prompt="[[work]]")
        assert me in model.heard("work", 0)
        assert "src/a.py" in model.heard("work", 1).partition("unmerged changes")[2]
        busy.open()
        user.expect(me, state="your_turn")
        os.killpg(terminal.pid, signal.SIGKILL)
        user.expect_gone(me)
        user.expect(f"parked:{me}", goal="Add caching")

        process = gemini.headless(repo, "[[brief]]")
        ending.wait()
        [me] = eventually(lambda: rows_of(user, "gemini"))
        user.expect(me, state="working", last_prompt="[[brief]]")
        ending.open()
        assert process.wait(60) == 0
        user.expect_gone(me)
