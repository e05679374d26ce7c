"""The real Claude Code under each way of wiring it, and a CI job with curl."""

import json
import os
import shutil
import sys

from tests.support.claude import ClaudeCode
from tests.support.codex import CodexCli, trust_hooks
from tests.support.dialects import ResponsesModel
from tests.support.model import Gate, use
from tests.support.snippets import snippet
from tests.support.tools import ROOT, STANDUP, program
from tests.support.waiting import eventually


def is_greeted(claude, model, cwd):
    model.scripts["hello"] = []
    process = claude.headless(cwd, "[[hello]]")
    assert process.wait(60) == 0
    return "your session id" in model.heard("hello", 0)


def test_init_in_a_linked_worktree_reaches_its_subfolders_and_its_siblings(desk, model):
    repo = desk.repo()
    first = desk.worktree(repo, "first")
    desk.standup("init", cwd=first)
    claude = ClaudeCode(desk, model)
    assert is_greeted(claude, model, first / "src")
    assert is_greeted(claude, model, desk.worktree(repo, "later"))
    assert "Coordinate with the other coding agents" in json.dumps(model.requests["hello", 0])


def test_global_wiring_fires_in_a_folder_that_was_never_wired(desk, model):
    desk.standup("init", "--global")
    assert is_greeted(ClaudeCode(desk, model), model, desk.repo())


def test_shared_wiring_fires_for_one_teammate_and_is_silent_for_another(
    desk, machines, user, model
):
    author, stranger = machines("author"), machines("stranger")
    repo = author.repo()
    author.standup("init", "--shared", cwd=repo)
    author.git(repo, "add", "-A")
    author.git(repo, "commit", "-qm", "Wire standup")
    assert is_greeted(ClaudeCode(desk, model), model, desk.clone(repo))

    stranger.env["PATH"] = stranger.env["PATH"].removeprefix(f"{STANDUP.parent}:")
    claude = ClaudeCode(stranger, model)
    model.scripts["edit"] = [use("Bash", command="touch made")]
    clone = stranger.clone(repo)
    verbose = ("--output-format", "stream-json", "--verbose", "--include-hook-events")
    process = claude.headless(clone, "[[edit]]", *verbose)
    assert process.wait(60) == 0
    lines = (stranger.home / f"{process.session_id}.out").read_text().splitlines()
    answers = [line for line in map(json.loads, lines) if line.get("subtype") == "hook_response"]
    assert {(answer["exit_code"], answer["output"]) for answer in answers} == {(0, "")}
    assert (clone / "made").exists()


def test_the_plugin_works_from_a_clone_and_doubles_nothing(desk, user, model):
    clone, repo, claude = desk.home / "my clone", desk.repo(), ClaudeCode(desk, model)
    for folder in ("client", ".claude-plugin"):
        shutil.copytree(ROOT / folder, clone / folder, symlinks=True)
    desk.env["PATH"] = desk.env["PATH"].replace(str(STANDUP.parent), str(claude.program.parent))
    (desk.tmp / "python3").symlink_to(STANDUP.with_name("python3"))
    desk.env["PATH"] += f":{desk.tmp}"
    desk.run("claude", "plugin", "validate", "--strict", clone, env=claude.env)
    desk.run("claude", "plugin", "validate", "--strict", clone / "client", env=claude.env)
    desk.run("sh", "-ec", snippet("agents/claude.md", "claude plugin"), cwd=clone, env=claude.env)
    assert "by the plugin" in desk.standup("doctor", cwd=repo, check=False).stdout

    posted = Gate()
    model.scripts["post"] = [
        use("Bash", command="standup list"),
        use("Bash", command="standup status --goal 'Add caching'"),
        posted,
    ]
    desk.write(repo / ".claude/settings.local.json", snippet("agents/claude.md", '"permissions"'))
    claude.trust(repo)
    alone = desk.start("claude", "-p", "[[post]]", cwd=repo, env=claude.env)
    posted.wait()
    [me] = user.rows()
    user.expect(me, agent="claude", goal="Add caching")
    assert "standup:standup" in json.dumps(model.requests["post", 0])
    assert '"is_error": true' not in model.heard("post", 2)
    posted.open()
    alone.wait(60)

    for scope in ([], ["--shared"], ["--global"]):
        desk.standup("init", *scope, cwd=repo)
    desk.agent("coworker", desk.worktree(repo, "login")).write("src/a.py", "a = 2\n")
    user.expect("coworker", files=["src/a.py"])
    reads = [("Read", {"file_path": str(repo / path)}) for path in ("src/a.py", "README.md")]
    model.scripts["read"] = [{"tools": reads}, use("Bash", command="true")]
    assert claude.headless(repo, "[[read]]").wait(60) == 0
    assert model.heard("read", 2).count("your session id") == 1
    assert model.heard("read", 2).count("unmerged changes to a file") == 1


def test_a_ci_job_posts_and_removes_a_runner_row_with_curl(machine, user):
    program("curl")
    env = {"STANDUP_URL": user.url, "STANDUP_TOKEN": user.token, "JOB": "17"}
    machine.run("sh", "-ec", snippet("agents.md", '"runner"'), env=env)
    user.expect("ci-17", type="runner", state="working", repo="api", goal="Run the tests")
    machine.run("sh", "-ec", snippet("agents.md", "DELETE"), env=env)
    assert not user.rows()


def test_doctor_knows_when_codex_must_be_asked_for_trust_again(desk):
    repo = desk.repo()
    with ResponsesModel() as model:
        codex = CodexCli(desk, model, repo)
        desk.standup("init", "--global", "--agent", "codex")
        terminal = codex.interactive(repo)
        trust_hooks(terminal)
        eventually(lambda: "Hooks need review" not in desk.standup("doctor").stdout)

    other_python = desk.home / "python3"
    other_python.symlink_to(os.path.realpath(sys.executable))
    desk.run(other_python, ROOT / "client/standup", "init", "--global", "--agent", "codex")
    assert "Hooks need review" in desk.standup("doctor").stdout
