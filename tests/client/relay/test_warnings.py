"""Overlap warnings, with real repos. The quiet cases matter as much as the loud ones."""

import uuid

import pytest

from tests.support.waiting import eventually


@pytest.fixture
def repo(desk):
    return desk.repo()


@pytest.fixture
def start(user):
    def start(machine, session_id, folder):
        agent = machine.agent(session_id, folder)
        agent.greeting = agent.hook("SessionStart")
        user.expect(session_id)
        agent.greeting += agent.prompt()
        return agent

    return start


def heard(agent, user, action):
    """All that reaches the agent from this action, even if the board's answer is late."""
    text, mark = action(), uuid.uuid4().hex[:8]
    text += agent.prompt(mark)
    user.expect(agent.session_id, last_prompt=mark)
    return text + agent.prompt()


def test_another_machine_is_told_once_until_the_work_has_merged(desk, machines, user, repo, start):
    laptop = machines("laptop").log_in(user.url, user.token)
    clone = laptop.clone(repo)
    laptop.git(clone, "remote", "set-url", "origin", "https://github.com/acme/api")
    a = start(desk, "a", desk.worktree(repo, "login"))
    a.write("src/a.py", "a = 2\n")
    user.expect("a", files=["src/a.py"])
    b = start(laptop, "b", clone)
    assert '"src/a.py": session "a" (on "desk", branch "login", latest commit "Change")' in heard(
        b, user, lambda: b.read("src/a.py")
    )
    assert heard(b, user, lambda: b.read("README.md") + b.write("src/a.py", "a = 3\n")) == ""
    eventually(lambda: user.rows()["a"]["overlaps"])

    a.bash("git commit -qam Login")
    desk.git(repo, "merge", "--squash", "login")
    desk.git(repo, "commit", "-qm", "Squashed")
    user.expect("a", files=[], overlaps=[])
    c = start(desk, "c", desk.worktree(repo, "next"))
    assert 'session "a"' not in heard(c, user, lambda: c.read("src/a.py"))


def test_an_edit_by_sed_is_found_and_its_author_is_told_of_the_clash(desk, user, repo, start):
    a, b = (start(desk, name, desk.worktree(repo, name)) for name in "ab")
    a.bash("echo 'a = 2' > src/a.py")
    user.expect("a", files=["src/a.py"])
    told = b.bash("sed -i.bak s/1/3/ src/a.py && rm src/a.py.bak")
    user.expect("b", files=["src/a.py"])
    assert "a file that you just changed" in told + heard(b, user, str)


def test_a_notice_goes_to_the_subagent_that_read_the_file(desk, user, repo, start):
    start(desk, "a", desk.worktree(repo, "a")).write("src/a.py", "a = 2\n")
    user.expect("a", files=["src/a.py"])
    b = start(desk, "b", repo)
    told = b.read("src/a.py", agent_id="sub")
    assert heard(b, user, str) == ""
    assert "src/a.py" in told + b.tool("Bash", {}, agent_id="sub")


def test_a_session_and_its_own_subagents_never_warn_each_other(desk, user, repo, start):
    a, inner = start(desk, "a", repo), repo / ".claude/worktrees/sub"
    desk.git(repo, "worktree", "add", "-q", inner)
    a.write(inner / "src/a.py", "a = 2\n", agent_id="sub", cwd=str(inner))
    desk.standup("status", "--as-subagent", "sub", "--goal", "Help", cwd=inner, env=a.env)
    user.expect("a", files=["src/a.py"], path=str(repo))
    assert heard(a, user, lambda: a.read("src/a.py")) == ""
    assert user.expect("a:sub", parent_session_id="a", active_branch="sub")["overlaps"] == []


def test_two_clean_checkouts_of_the_base_are_quiet(desk, user, repo, start):
    start(desk, "a", repo).read("src/a.py")
    b = start(desk, "b", desk.clone(repo, "copy"))
    assert "Also in this repo" in b.greeting
    assert "WARNING" not in b.greeting
    assert heard(b, user, lambda: b.read("src/a.py") + b.write("src/a.py", "a = 2\n")) == ""


def test_sharing_a_worktree_is_said_loudly_at_the_start(desk, user, repo, start):
    a = start(desk, "a", repo)
    b = start(desk, "b", repo / "src")
    assert "WARNING: another session is working in this same worktree" in b.greeting
    a.write("src/a.py", "a = 2\n")
    user.expect("b", files=["src/a.py"])
    assert heard(a, user, lambda: a.read("src/a.py")) == ""


def test_a_session_follows_its_edits_into_another_worktree_but_not_another_repo(
    desk, user, repo, start
):
    a, tree = start(desk, "a", repo), desk.worktree(repo, "login")
    a.write(tree / "src/a.py", "a = 2\n")
    a.write(desk.repo("web", remote=None) / "index.html", "<p>")
    a.write(desk.home / "notes.txt", "outside any repo")
    a.prompt("Done?")
    row = user.expect(
        "a", last_prompt="Done?", active_branch="login", files=["src/a.py"], repo="api"
    )
    assert eventually(lambda: len(user.rows()["a"]["worktrees"]) == 2), row


def test_a_verb_in_another_repo_does_not_take_the_session_along(desk, user, repo, start):
    a = start(desk, "a", repo)
    a.standup("claim", "x", "--cwd", desk.repo("lib", "git@github.com:acme/lib.git"))
    a.write("src/a.py", "a = 2\n")
    user.expect("a", repo="api", files=["src/a.py"], claims=["x"])


def test_a_session_comes_back_from_a_worktree_that_it_removed(desk, user, repo, start):
    a, tree = start(desk, "a", repo), desk.worktree(repo, "login")
    a.write(tree / "src/a.py", "a = 2\n")
    user.expect("a", active_branch="login")
    a.bash(f"git worktree remove --force {tree} && echo new > README.md")
    user.expect("a", active_branch="main", files=["README.md"])
