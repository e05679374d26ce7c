"""Verbs that post while the board is away."""

import pytest

from tests.support.stand_ins import Proxy
from tests.support.waiting import eventually


@pytest.fixture
def link(machine, user):
    """The way to the board, which starts out cut."""
    with Proxy(user.server.port) as proxy:
        machine.log_in(proxy.url, user.token)
        proxy.is_up = False
        yield proxy


def test_a_status_and_a_done_arrive_later_and_in_order(machine, user, link):
    agent = machine.agent("a", machine.repo())
    agent.prompt()
    assert "will deliver" in agent.standup("status", "--goal", "Add b", "--step", "One").stderr
    agent.prompt()
    agent.standup("done", "--step", "Merged")
    link.is_up = True
    user.expect("a", goal="Add b", current_step="Merged", state="done", agent="claude")
    agent.prompt()
    user.expect("a", state="working")


def test_a_later_post_does_not_overtake_one_that_waits(machine, user, link):
    agent = machine.agent("a", machine.repo())
    agent.standup("status", "--goal", "Old", "--step", "Kept")
    link.is_up = True
    agent.standup("status", "--goal", "New")
    assert user.expect("a", current_step="Kept", goal="New")


def test_posts_outlast_a_restart_of_the_relay(machine, user, link):
    machine.standup("status", "--session-id", "a", "--goal", "Add b")
    machine.standup("relay", "stop")
    link.is_up = True
    machine.agent("b", machine.home).prompt()
    user.expect("a", goal="Add b")


def test_a_post_waits_for_the_board_that_it_was_meant_for(machine, user, link):
    machine.standup("status", "--session-id", "a", "--goal", "For the first board")
    other = user.server.user(f"{user.owner}-other")
    machine.log_in(other.url, other.token).agent("b", machine.home).prompt()
    other.expect("b")
    assert list(other.rows()) == ["b"]
    link.is_up = True
    machine.log_in(link.url, user.token)
    user.expect("a", goal="For the first board")


def test_work_is_parked_later_and_only_then_carried(machine, user, link, tmp_path):
    machine.git(tmp_path, "clone", "-q", "--bare", machine.repo("seed", remote=None), "api.git")
    agent = machine.agent("a", machine.clone(tmp_path / "api.git"))
    agent.prompt()
    agent.write("b.py", "b")
    agent.standup("park", "--carry", "--reason", "lunch")
    agent.hook("SessionEnd")
    assert machine.git(agent.cwd, "ls-remote", "origin", "refs/standup/*") == ""
    link.is_up = True
    commit = eventually(lambda: user.expect("parked:a")["handoff"]["commit"])
    assert machine.git(tmp_path / "api.git", "show", f"{commit}:b.py") == "b"
    assert (list(user.rows()), user.rows()["parked:a"]["handoff"]["reason"]) == (
        ["parked:a"],
        "lunch",
    )


@pytest.fixture
def carrier(machine, link, tmp_path):
    """Makes a session with unsaved work, in a worktree of its own."""
    machine.git(tmp_path, "clone", "-q", "--bare", machine.repo("seed", remote=None), "api.git")
    repo = machine.clone(tmp_path / "api.git")

    def start(session_id, **env):
        agent = machine.agent(session_id, machine.worktree(repo, session_id), **env)
        agent.prompt()
        agent.write("src/a.py", "at the park")
        return agent

    return start


@pytest.mark.parametrize("afterwards", ["stash", "worktree remove --force ."])
@pytest.mark.parametrize("how", ["by hand", "at a limit"])
def test_a_late_snapshot_holds_the_work_as_it_was_parked(
    machine, user, link, carrier, tmp_path, how, afterwards
):
    agent = carrier("a", STANDUP_CARRY="1")
    if how == "by hand":
        agent.standup("park")
    else:
        agent.hook("StopFailure", error="rate_limit")
        [saved] = machine.home.glob(".local/state/standup/relay-*.json")
        eventually(lambda: '"dirty": 1' in saved.read_text())
    machine.git(agent.cwd, *afterwards.split())
    link.is_up = True
    commit = eventually(lambda: user.expect("parked:a")["handoff"]["commit"])
    assert machine.git(tmp_path / "api.git", "show", f"{commit}:src/a.py") == "at the park"


@pytest.mark.parametrize("how", ["a status", "more work"])
def test_work_that_was_taken_up_again_is_not_pushed(machine, user, link, carrier, tmp_path, how):
    agent, witness = carrier("a"), carrier("witness")
    agent.standup("park", "--carry")
    if how == "a status":
        agent.standup("status", "--step", "Back at it")
    else:
        agent.prompt()
        agent.write("src/a.py", "after the park")
    witness.standup("park", "--carry")
    link.is_up = True
    eventually(lambda: user.expect("parked:witness")["handoff"]["commit"])
    [saved] = machine.home.glob(".local/state/standup/relay-*.json")
    eventually(lambda: '"carries": []' in saved.read_text())
    assert "parked:a" not in user.rows()
    refs = machine.git(tmp_path / "api.git", "for-each-ref", "--format=%(refname)", "refs/standup")
    assert refs == "refs/standup/witness"


def test_in_a_sandbox_a_post_is_not_said_to_be_queued(machine, link):
    sandbox = {"CODEX_SANDBOX_NETWORK_DISABLED": "1"}
    result = machine.standup("status", "--session-id", "a", "--goal", "Add b", env=sandbox)
    assert "sandbox has no network" in result.stderr
    assert machine.relays() == []
