"""The wired hook, a real relay and an authenticated board."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from standup_client.git.actions import actions_of
from tests.support.items import REPO, Person
from tests.support.stand_ins import Proxy
from tests.support.waiting import eventually


@pytest.mark.parametrize(
    ("command", "kinds"),
    [
        ("git merge --no-ff -m 'Merge it' login", ["merge"]),
        ("git merge origin/main", []),
        ("git merge --abort", []),
        ("git push", ["push"]),
        ("git push -u origin login", []),
        ("git push origin login:refs/heads/main 2>&1 | tail", ["push"]),
        ("cd ../api-login && git merge main && git push origin HEAD", []),
        ("git -C ../api-login push origin +HEAD:main", ["push"]),
        ("git switch other; git merge login", []),
        ("GH_PAGER= gh pr merge 4 --squash", ["merge"]),
        ("git add -A\ngit stash && (git reset --hard) || git rebase main", ["add_all", "stash", "reset", "rebase"]),
        ("git add src/a.py && git stash list", []),
        ("git commit -m 'git push origin main'; echo git push", []),
        ("cat > x <<'EOF'\ngit push\nit's\nEOF\ngit stash", ["stash"]),
    ],
)  # fmt: skip
def test_the_kind_of_a_git_command_is_recognised(machine, command, kinds):
    repo = machine.repo()
    machine.worktree(repo, "login")
    assert [action.kind for action in actions_of(command, str(repo))] == kinds


@given(st.lists(st.sampled_from(["git", "cd", "-C", "gh", "add", "'", "\\", "<<x", "\n", "&", ""])))
def test_no_command_line_breaks_the_reading_of_it(words):
    assert all(action.kind for action in actions_of(" ".join(words), "/"))


def attempt(agent, tool, **arguments):
    """What the hook that `init` wired says before a tool runs."""
    hooks = json.loads((agent.cwd / ".claude/settings.local.json").read_text())["hooks"]
    agent.attempts = getattr(agent, "attempts", 0) + 1
    call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"try-{agent.attempts}"}
    output = agent.machine.run(
        *("sh", "-c", hooks["PreToolUse"][0]["hooks"][0]["command"]),
        input=agent.payload("PreToolUse", **call),
        env=agent.env,
    ).stdout
    return json.loads(output or "{}").get("hookSpecificOutput", {})


def told(agent, key, tool, **arguments):
    """A board that takes over 300 ms allows, as it may on a busy machine. So this asks again."""
    return eventually(lambda: attempt(agent, tool, **arguments).get(key))


@pytest.fixture
def scene(machine, user):
    with Proxy(user.server.port) as proxy:
        repo = machine.log_in(proxy.url, user.token).repo()
        machine.standup("init", cwd=repo)
        agent, person = machine.agent("author", repo), Person(user)
        id = person.add()
        agent.prompt()
        agent.standup("item", "claim", id)
        agent.prompt()
        yield agent, person, id, proxy


def test_an_unapproved_merge_is_warned_of_then_denied_and_allowed_with_the_board_away(scene):
    agent, person, id, proxy = scene
    machine, merge = agent.machine, {"command": "git merge login"}
    login = machine.worktree(agent.cwd, "login")
    machine.commit(login, {"b.py": "b"})
    assert "request_review" in told(agent, "additionalContext", "Bash", **merge)
    person.do("configure_repo", repo=REPO, enforce=True)
    assert f"item #{id}" in told(agent, "permissionDecisionReason", "Bash", **merge)
    assert "permissionDecision" not in attempt(agent, "Bash", command="git push origin login")

    agent.standup("item", "record", id, "commit", "--cwd", login)
    agent.standup("item", "request-review", id)
    sha = machine.git(login, "rev-parse", "HEAD")
    person.do("record_artifact", id, kind="code_review", sha=sha, verdict="approve")
    assert "permissionDecision" not in attempt(agent, "Bash", **merge)
    machine.commit(login, {"b.py": "changed after its approval"})
    assert "not the commit" in told(agent, "permissionDecisionReason", "Bash", **merge)
    assert b"git merge" not in proxy.sent

    proxy.is_up = False
    proxy.cut()
    assert attempt(agent, "Bash", **merge) == {}


def test_a_displaced_session_may_not_edit_until_it_lets_go(scene):
    agent, person, id, _ = scene
    edit = {"file_path": str(agent.cwd / "src/a.py")}
    person.do("configure_repo", repo=REPO, enforce=True)
    assert attempt(agent, "Edit", **edit) == {}
    person.do("transition", id, to="ready")
    assert "taken from you" in told(agent, "permissionDecisionReason", "Edit", **edit)
    agent.standup("item", "release", id)
    assert attempt(agent, "Edit", **edit) == {}


def test_sweeping_a_shared_worktree_and_stopping_without_a_review_only_warn(scene, user):
    agent, person, _, _ = scene
    person.do("configure_repo", repo=REPO, enforce=True)
    agent.machine.agent("neighbour", agent.cwd).prompt()
    user.expect("neighbour")
    assert "neighbour" in told(agent, "additionalContext", "Bash", command="git stash")
    eventually(lambda: not agent.hook("Stop") and "without asking for a review" in agent.prompt())
