"""The real Claude Code, in each of the ways that people run it."""

import json
import uuid

import pytest

from tests.support.claude import KEY, ClaudeCode, say
from tests.support.model import Gate, use
from tests.support.snippets import snippet
from tests.support.tools import program
from tests.support.transcripts import timeline_of, tokens_of
from tests.support.waiting import eventually


@pytest.fixture
def repo(desk):
    repo = desk.repo()
    desk.standup("init", cwd=repo)
    return repo


@pytest.fixture
def claude(desk, model):
    return ClaudeCode(desk, model)


def test_a_background_session_needs_you_and_a_spare_process_is_no_row(
    desk, user, model, repo, claude
):
    model.scripts = {"main": [use("Bash", command="touch x")]}

    def spares():
        return [s["sessionId"] for s in claude.statuses() if s.get("spare") and "status" in s]

    with claude.background(repo, "[[main]]") as me:
        user.expect(me, 45, state="needs_you", waiting_for="permission: Bash")
        agents = desk.terminal(claude.program, "agents", cwd=repo, env=claude.env)
        [spare] = eventually(spares, 45)
        agents.expect("describe a task")
        assert list(user.rows()) == [me]

        say(agents, "Fix the login timeout", space=" ")
        user.expect(spare, last_prompt="Fix the login timeout", state="your_turn")
        assert set(user.rows()) == {me, spare}
        agents.close()


def test_a_continued_run_leaves_the_live_session_its_goal_and_claim(
    desk, user, model, repo, claude
):
    post = "standup status --goal 'Add caching' && standup claim 'issue 7'"
    beside = Gate()
    model.scripts = {"main": [use("Bash", command=post)], "beside": [beside]}
    terminal = claude.interactive(repo, "--allowedTools", "Bash")
    me = terminal.session_id
    say(terminal, "[[main]]")
    kept = {"goal": "Add caching", "claims": ["issue 7"], "state": "your_turn"}
    user.expect(me, **kept)

    second = desk.start(claude.program, "-p", "--continue", "[[beside]]", cwd=repo, env=claude.env)
    beside.wait()
    user.expect(me, state="working", last_prompt="[[beside]]")
    beside.open()
    assert second.wait(60) == 0
    say(terminal, "thanks")
    user.expect(me, last_prompt="thanks", **kept)
    assert list(user.rows()) == [me]


def test_an_editors_user_is_asked_and_then_has_the_turn(user, model, repo, claude):
    allowed = Gate()
    model.scripts = {"main": [use("Bash", command="touch x"), allowed]}
    editor = claude.editor(repo)
    me = editor.session_id
    user.expect(me, 45, state="your_turn")
    editor.say("<ide_opened_file>src/a.py</ide_opened_file>[[main]]")
    user.expect(me, state="needs_you", waiting_for="permission: Bash", last_prompt="[[main]]")
    editor.allow()
    user.expect(me, state="working", files=["x"])
    allowed.open()
    user.expect(me, state="your_turn")
    editor.close()
    user.expect_gone(me)


@pytest.mark.parametrize("subscription", [False, True])
def test_a_429_that_is_no_plans_limit_parks_nothing(desk, user, model, repo, subscription):
    model.scripts = {"main": [use("Write", file_path=repo / "b.py", content=""), {"error": 429}]}
    terminal = ClaudeCode(desk, model, subscription).interactive(repo, "--allowedTools", "Write")
    me = terminal.session_id
    say(terminal, "[[main]]")
    user.expect(me, state="needs_you", waiting_for="API error: rate limit")
    eventually(lambda: "API error: rate limit" in str(timeline_of(user, me)["events"]))
    assert list(user.rows()) == [me]


def test_in_the_sandbox_a_verb_gives_a_remedy_that_works(desk, user, model, repo, claude):
    program("bwrap")
    program("socat")
    inside, outside = Gate(), Gate()
    post = use("Bash", command="standup status --goal 'Add caching'")
    # Its placeholders are there for as long as the command runs.
    hold = use("Bash", command="until [ -e release ]; do sleep 0.1; done")
    model.scripts["inside"] = [post, hold, inside]
    model.scripts["outside"] = [post, use("Bash", command="standup list"), outside]
    sandbox = {"enabled": True, "failIfUnavailable": True}
    desk.write(".claude/settings.json", json.dumps({"sandbox": sandbox}))

    first = claude.headless(repo, "[[inside]]")
    eventually(lambda: ("inside", 1) in model.requests and (repo / ".bashrc").exists(), 45)
    desk.agent("beside", repo).bash("echo 'a = 2' > src/a.py")
    user.expect("beside", files=["src/a.py"])
    desk.write(repo / "release", "")
    inside.wait()
    user.expect(first.session_id, goal=None)
    inside.open()
    told = model.heard("inside", 1)
    assert "sandbox.excludedCommands" in told
    assert "will deliver" not in told

    remedy = json.loads(snippet("agents/claude.md", "excludedCommands"))["sandbox"]
    assert all(pattern in told for pattern in remedy["excludedCommands"])
    desk.write(".claude/settings.json", json.dumps({"sandbox": {**sandbox, **remedy}}))
    second = claude.headless(repo, "[[outside]]")
    outside.wait()
    user.expect(second.session_id, goal="Add caching")
    outside.open()
    assert "cannot reach" not in model.heard("outside", 2)


def test_a_claude_that_another_started_speaks_for_itself(user, model, repo, claude):
    child, working = str(uuid.uuid4()), Gate()
    start = f"{claude.program} -p '[[child]]' --session-id {child} --allowedTools Bash"
    model.scripts = {
        "main": [use("Bash", command=f"ANTHROPIC_API_KEY={KEY} {start}")],
        "child": [use("Bash", command="standup status --goal 'Read the docs'"), working],
    }
    parent = claude.interactive(repo, "--allowedTools", "Bash", "--worktree", "login")
    say(parent, "[[main]]")
    working.wait()
    user.expect(child, state="working", goal="Read the docs", active_branch="worktree-login")
    user.expect(parent.session_id, state="working", goal=None, active_branch="worktree-login")
    working.open()
    user.expect_gone(child)
    user.expect(parent.session_id, state="your_turn")


def test_a_row_follows_its_task_its_folder_and_its_name(desk, user, repo, claude):
    side = desk.worktree(repo, "side")
    claude.trust(side)
    terminal = claude.interactive(repo)
    me = terminal.session_id

    def tell(prompt, session_id=me, **fields):
        say(terminal, prompt)
        user.expect(session_id, last_prompt=prompt, state="your_turn", **fields)

    tell("Fix the login timeout")
    tell("Now add rate limits", title="Now add rate limits")
    say(terminal, f"/cd {side}")
    terminal.expect("Moved to")
    tell("yes", title="Now add rate limits", active_branch="side", tokens=tokens_of(3))

    say(terminal, "/branch")
    user.expect_gone(me)
    [branch] = eventually(user.rows)
    tell("Try a token bucket", branch, title="Try a token bucket", tokens=tokens_of(1))
    say(terminal, "/rename Buckets")
    tell("Then write its tests", branch, title="Buckets")
    say(terminal, "/exit")
    user.expect_gone(branch)
    assert timeline_of(user, branch)["title"] == "Buckets"


def test_tokens_are_counted_through_a_linked_projects_folder(desk, user, model, repo, claude):
    (desk.home / "disk").mkdir()
    claude.folder.mkdir(exist_ok=True)
    (claude.folder / "projects").symlink_to(desk.home / "disk")
    model.scripts = {"main": [use("Bash", command="true")]}
    me = claude.headless(repo, "[[main]]").session_id
    eventually(lambda: timeline_of(user, me).get("tokens") == tokens_of(2), 45)
