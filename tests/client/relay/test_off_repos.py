"""A repo that is off the board stays off, however a session or a verb comes by it."""

import json
import os

import pytest

from tests.support.stand_ins import Proxy
from tests.support.waiting import eventually


@pytest.fixture
def link(machine, user):
    with Proxy(user.server.port) as proxy:
        machine.log_in(proxy.url, user.token)
        yield proxy


@pytest.fixture
def secret(machine):
    return machine.repo("secret", remote="git@github.com:acme/secret.git")


def switch_off(machine, repo):
    machine.git(repo, "config", "standup.share", "off")


def assert_nothing_was_sent(machine, user, link):
    """A later session's row shows that the relay has sent all that it was going to."""
    machine.agent("witness", machine.home).prompt()
    user.expect("witness")
    machine.standup("relay", "stop")
    assert list(user.rows()) == ["witness"]
    assert b"secret" not in link.sent.lower()


def assert_kept_off(machine, user, link, folder, **env):
    agent = machine.agent("a", folder, **env)
    agent.prompt("SECRET")
    refusal = agent.standup("status", "--goal", "SECRET").stderr
    assert_nothing_was_sent(machine, user, link)
    assert "nothing was sent" in refusal
    return refusal


def give_away(machine, repo):
    """Returns the environment in which git distrusts the repo. Only root can really give it."""
    if os.getuid():
        return {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    machine.run("chown", "-R", "1234", repo)
    return {}


def test_the_setting_holds_in_a_repo_that_another_user_owns(machine, user, link, secret):
    switch_off(machine, secret)
    machine.env.update(give_away(machine, secret))
    assert_kept_off(machine, user, link, secret)


@pytest.mark.parametrize("setting", [None, "summary"])
def test_another_users_repo_that_is_not_off_gets_its_row(machine, user, link, setting):
    repo = machine.repo()
    if setting:
        machine.git(repo, "config", "standup.share", setting)
    machine.env.update(give_away(machine, repo))
    machine.agent("a", repo).prompt("Hello")
    user.expect("a", last_prompt="Hello")


@pytest.mark.parametrize("cause", ["a newer git made it", "only its worktree is mounted"])
def test_a_repo_whose_setting_cannot_be_read_is_not_shared(machine, user, link, secret, cause):
    switch_off(machine, secret)
    worktree = machine.worktree(secret, "b")
    if cause == "a newer git made it":
        machine.git(secret, "config", "core.repositoryFormatVersion", "99")
    else:
        secret.rename(machine.home / "elsewhere")
    assert "cannot be read" in assert_kept_off(machine, user, link, worktree)


@pytest.mark.parametrize("kind", ["plain", "submodule", "worktree elsewhere"])
def test_a_repo_inside_an_off_repo_is_off(machine, user, link, secret, kind):
    switch_off(machine, secret)
    if kind == "submodule":
        add = ("-c", "protocol.file.allow=always", "submodule", "add", "-q")
        machine.git(secret, *add, machine.repo("lib"), "vendor/lib")
        folder = secret / "vendor/lib"
    else:
        folder = machine.repo("secret/vendor/lib")
    if kind == "worktree elsewhere":
        folder = machine.worktree(folder, "b")
    assert_kept_off(machine, user, link, folder)


@pytest.mark.parametrize("source", ["{}", "file://{}/.git", "a clone"])
def test_a_local_clone_of_an_off_repo_is_off(machine, user, link, secret, source):
    url = machine.clone(secret, "first") if source == "a clone" else source.format(secret)
    copy = machine.clone(url, "copy")
    switch_off(machine, secret)
    assert_kept_off(machine, user, link, copy)


def test_dotfiles_that_are_off_hide_no_project_under_home(machine, user, link):
    machine.git(machine.home, "init", "-q")
    machine.commit(machine.home, {".zshrc": "1\n"})
    switch_off(machine, machine.home)
    machine.agent("a", machine.repo()).prompt("Hello")
    user.expect("a", last_prompt="Hello")


def test_a_session_of_an_off_repo_sends_nothing_from_another_folder(machine, user, link, secret):
    switch_off(machine, secret)
    agent = machine.agent("a", secret)
    agent.prompt()
    for folder in (machine.home, machine.repo()):
        agent.cwd = folder
        for verb in (
            ("status", "--goal", "SECRET"),
            ("status", "--as-subagent", "helper", "--goal", "SECRET"),
            ("park", "--reason", "SECRET"),
            ("claim", "SECRET"),
            ("item", "add", "SECRET"),
        ):
            assert "nothing was sent" in agent.standup(*verb, check=False).stderr
    call = {"name": "create_item", "arguments": {"title": "SECRET"}}
    message = json.dumps({"id": 1, "method": "tools/call", "params": call})
    assert "nothing was sent" in agent.standup("mcp", input=message).stdout
    assert_nothing_was_sent(machine, user, link)


@pytest.mark.parametrize("gone", ["its worktree", "the whole repo", "nothing"])
def test_what_waits_for_the_board_is_dropped_once_the_repo_is_off(
    machine, user, link, secret, gone
):
    link.is_up = False
    agent = machine.agent("a", machine.worktree(secret, "b"))
    agent.prompt("SECRET")
    agent.standup("status", "--goal", "SECRET")
    agent.standup("status", "--cwd", machine.home, "--step", "SECRET")
    machine.standup("status", "--session-id", "unwired", "--goal", "SECRET", cwd=agent.cwd)
    switch_off(machine, secret)
    if gone != "nothing":
        machine.git(secret, "worktree", "remove", agent.cwd)
    if gone == "the whole repo":
        machine.run("rm", "-rf", secret)
    link.is_up = True
    assert_nothing_was_sent(machine, user, link)


def test_a_post_from_a_removed_worktree_of_a_shared_repo_arrives(machine, user, link):
    link.is_up = False
    repo = machine.repo()
    worktree = machine.worktree(repo, "b")
    machine.standup("done", "--session-id", "a", "--step", "Merged", cwd=worktree)
    machine.git(repo, "worktree", "remove", worktree)
    link.is_up = True
    user.expect("a", current_step="Merged")


def test_switching_off_takes_a_running_sessions_parked_row_too(machine, user, link, secret):
    agent = machine.agent("a", secret)
    agent.prompt()
    user.expect("a")
    agent.standup("status", "--goal", "Add b")
    agent.standup("park")
    user.expect("parked:a")
    switch_off(machine, secret)
    agent.prompt()
    eventually(lambda: "a" not in user.rows())
    assert user.rows() == {}


def test_words_from_an_off_repos_untracked_folder_stay_behind(machine, user, link, secret):
    switch_off(machine, secret)
    scratch = secret / "scratch"
    scratch.mkdir()
    agent = machine.agent("a", scratch)
    agent.prompt("Plan the merger")
    agent.write(machine.repo("web", remote=None) / "index.html", "<p>")
    row = user.expect("a", repo="web")
    assert (row["last_prompt"], row["title"]) == (None, None)
