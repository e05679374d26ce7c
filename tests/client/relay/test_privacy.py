"""What leaves a machine, seen from outside: by hooks and verbs, on the wire and on the board."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.server import Server
from tests.support.stand_ins import Proxy
from tests.support.tools import STANDUP
from tests.support.transcripts import timeline_of, writer_for
from tests.support.waiting import eventually


@pytest.fixture
def wire(machine, user):
    with Proxy(user.server.port) as proxy:
        machine.log_in(proxy.url, user.token)
        yield proxy


def share(machine, level):
    with (machine.home / ".config/standup/env").open("a") as settings:
        settings.write(f"STANDUP_SHARE={level}\n")


def session_without_hooks(machine, session_id):
    """Its transcript, and a status file for a process that is running."""
    process = machine.start("sleep", "3600")
    status = {"sessionId": session_id, "pid": process.pid, "cwd": str(machine.home)}
    status.update(status="idle", statusUpdatedAt=4e12)
    machine.write(f".claude/sessions/{process.pid}.json", json.dumps(status))
    return writer_for(machine, session_id, machine.home)


def stored(server):
    path = server.machine.home / ".local/share/standup/standup.db"
    with closing(sqlite3.connect(path)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return repr([database.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables])


def test_a_lower_level_holds_at_once_while_follow_runs(machine, user, wire):
    transcript = session_without_hooks(machine, "a")
    transcript.prompt("EARLIER words")
    machine.start(STANDUP, "follow")
    user.expect("a", last_prompt="EARLIER words")

    share(machine, "facts")
    transcript.prompt("LATER words")
    transcript.tool("Grep")
    eventually(lambda: "Grep" in str(timeline_of(user, "a")))
    user.expect("a", last_prompt=None, title=None)
    assert b"LATER" not in wire.sent
    assert "EARLIER" not in str(timeline_of(user, "a"))


def test_an_earlier_prompt_does_not_go_to_the_next_board_once_less_is_shared(desk, user):
    desk.agent("a", desk.home).prompt("EARLIER words")
    user.expect("a", last_prompt="EARLIER words")
    other = user.server.user(f"{user.owner}-other")
    login = f"STANDUP_URL={other.url}\nSTANDUP_TOKEN={other.token}\n"
    desk.write(".config/standup/env", f"{login}STANDUP_SHARE=facts\n")
    assert "EARLIER" not in str(other.expect("a"))


def test_a_lower_level_takes_back_what_the_board_and_the_relay_have_stored(machine, machines):
    server = Server(machines("host"))
    user = server.user()
    machine.log_in(user.url, user.token)
    live = machine.agent("live", machine.home, STANDUP_SHARE="full")
    ended = machine.agent("ended", machine.home)
    for agent in (live, ended):
        agent.prompt("PRIVATE words for a task")
        agent.tool("Agent", {"description": "PRIVATE order"})
        agent.hook("SubagentStart", agent_id="s")
        eventually(lambda agent=agent: "PRIVATE" in str(timeline_of(user, agent.session_id)))
    ended.standup("park")
    ended.hook("SessionEnd")
    user.expect_gone("ended")
    user.post("elsewhere", machine="laptop", last_prompt="Another machine's")

    share(machine, "facts")
    eventually(lambda: "PRIVATE" not in stored(server), explain=lambda: stored(server))
    [saved] = (machine.home / ".local/state/standup").glob("relay-*.json")
    eventually(lambda: "PRIVATE" not in saved.read_text())
    assert user.rows()["elsewhere"]["last_prompt"] == "Another machine's"


def test_a_session_may_share_more_than_the_file_says_if_it_began_after(desk, user):
    share(desk, "facts")
    desk.agent("a", desk.home, STANDUP_SHARE="summary").prompt("Shown on purpose")
    user.expect("a", last_prompt="Shown on purpose")


@pytest.mark.parametrize("setting", ["in the repo", "for a folder of repos"])
def test_a_repo_can_be_kept_off_the_board(machine, user, wire, setting):
    repo = machine.repo("clients/SECRET", remote="git@github.com:acme/SECRET.git")
    if setting == "in the repo":
        machine.git(repo, "config", "standup.share", "off")
    else:
        private = machine.write("private.gitconfig", "[standup]\nshare = off\n")
        machine.git(repo, "config", "--global", "includeIf.gitdir:~/clients/.path", private)
    agent = machine.agent("hidden", repo)
    agent.prompt("SECRET")
    agent.write("SECRET.py", "a = 1")
    agent.bash("git stash")
    assert "standup.share" in agent.standup("status", "--goal", "SECRET").stderr
    assert agent.standup("claim", "SECRET", check=False).returncode == 3
    assert agent.standup("item", "add", "SECRET", check=False).returncode == 3
    agent.standup("list")
    agent.kill()

    machine.agent("shown", machine.home).prompt()
    user.expect("shown")
    machine.standup("relay", "stop")
    assert list(user.rows()) == ["shown"]
    assert b"secret" not in wire.sent.lower()
    assert b"hidden" not in wire.sent


def test_a_repo_that_is_switched_off_leaves_the_board_and_can_come_back(machine, user, wire):
    repo = machine.repo()
    agent = machine.agent("a", repo)
    agent.prompt("Before")
    eventually(lambda: timeline_of(user, "a")["events"])
    machine.git(repo, "config", "standup.share", "off")
    agent.prompt("AFTER")
    user.expect_gone("a")
    eventually(lambda: not timeline_of(user, "a")["events"])
    assert b"AFTER" not in wire.sent
    machine.git(repo, "config", "--unset", "standup.share")
    user.expect("a")


@pytest.fixture
def carrier(desk, tmp_path):
    """A session with a goal and unsaved work, whose every park is carried."""
    desk.git(tmp_path, "clone", "-q", "--bare", desk.repo("seed", remote=None), "api.git")
    agent = desk.agent("a", desk.clone(tmp_path / "api.git"), STANDUP_CARRY="1")
    agent.write("b.py", "b")
    agent.standup("status", "--goal", "Add b")
    agent.snapshots = lambda: desk.git(agent.cwd, "ls-remote", "origin", "refs/standup/*")
    return agent


@pytest.mark.parametrize("ending", ["a crash", "a usage limit"])
def test_no_source_is_pushed_for_work_that_is_not_parked(desk, user, carrier, ending):
    carrier.standup("done")
    if ending == "a usage limit":
        carrier.hook("StopFailure", error="rate_limit")
    carrier.kill()
    user.expect_gone("a")
    desk.standup("relay", "stop")
    assert (user.rows(), carrier.snapshots()) == ({}, "")


def test_work_that_a_crash_parks_is_carried(user, carrier):
    carrier.kill()
    commit = eventually(lambda: user.expect("parked:a")["handoff"]["commit"])
    assert commit in carrier.snapshots()
