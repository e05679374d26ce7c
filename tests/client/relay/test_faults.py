"""The real relay, while boards, agents and the relay itself come and go."""

import json
import os
import shutil
import signal
import sys

import pytest

from standup_client.wiring.launcher import hook_command
from tests.support.server import Server
from tests.support.stand_ins import Proxy
from tests.support.tools import ROOT
from tests.support.waiting import eventually


def relay_status(machine):
    return json.loads(machine.standup("relay", "status", "--json").stdout)


def test_an_agent_that_is_killed_while_the_board_is_away_goes_once_it_is_back(machine, user):
    with Proxy(user.server.port) as proxy:
        agent = machine.log_in(proxy.url, user.token).agent("a", machine.home)
        agent.hook("SessionStart")
        user.expect("a")
        proxy.is_up = False
        proxy.cut()
        agent.kill()
        eventually(lambda: relay_status(machine)["problem"])
        assert "a" in user.rows()
        proxy.is_up = True
        user.expect_gone("a")


def test_it_catches_up_into_an_empty_database(machine):
    server = Server(machine, STANDUP_DB_PATH=":memory:")
    user = server.user()
    repo = machine.log_in(user.url, user.token).repo()
    quiet, busy = machine.agent("quiet", repo), machine.agent("busy", repo)
    quiet.write("b.py", "b")
    user.expect("quiet", files=["b.py"])
    server.kill()
    busy.prompt("While it was away")
    eventually(lambda: relay_status(machine)["problem"])
    server.start()
    user.expect("busy", last_prompt="While it was away")
    user.expect("quiet", files=["b.py"])


def test_the_next_relay_picks_up_a_dead_ones_sessions(desk, user):
    first, second = desk.agent("a", desk.home), desk.agent("b", desk.home)
    first.prompt()
    user.expect("a")
    os.kill(desk.relays()[0], signal.SIGKILL)
    first.kill()
    second.prompt()
    user.expect_gone("a")
    user.expect("b", state="working")


def test_it_notices_a_new_login(desk, user):
    desk.agent("a", desk.home).prompt()
    user.expect("a")
    other = user.server.user(f"{user.owner}-other")
    desk.log_in(other.url, other.token)
    other.expect("a")


def test_a_board_in_the_environment_has_a_relay_of_its_own(desk, user):
    other = user.server.user(f"{user.owner}-other")
    desk.agent("mine", desk.home).prompt()
    desk.agent("theirs", desk.home, STANDUP_URL=other.url, STANDUP_TOKEN=other.token).prompt()
    user.expect("mine")
    other.expect("theirs")
    assert (list(user.rows()), list(other.rows()), len(desk.relays())) == (["mine"], ["theirs"], 2)


def test_it_restarts_on_an_upgrade_and_keeps_its_sessions(desk, user):
    clone = shutil.copytree(ROOT / "client", desk.home / "client")
    daemon = clone / "standup_client/relay/daemon.py"
    daemon.write_text(
        daemon.read_text().replace("UPGRADE_CHECK_EVERY = 15.0", "UPGRADE_CHECK_EVERY = 0")
    )
    os.utime(daemon, (1, 1))
    agent = desk.agent("a", desk.home)
    desk.run(
        sys.executable,
        clone / "standup",
        "hook",
        input=agent.payload("SessionStart"),
        env=agent.env,
    )
    user.expect("a")
    (clone / "standup_client/__init__.py").write_text('__version__ = "99"\n')
    status = eventually(lambda: (status := relay_status(desk)).get("version") == "99" and status)
    assert [session["session_id"] for session in status["sessions"]] == ["a"]


def test_relay_stop_ends_it(desk):
    desk.agent("a", desk.home).prompt()
    assert "stopped" in desk.standup("relay", "stop").stdout
    assert (desk.relays(), relay_status(desk)) == ([], {"running": False})


def test_a_crash_with_a_goal_and_unpushed_work_is_parked(desk, user):
    agent = desk.agent("a", desk.repo())
    agent.write("b.py", "b")
    agent.standup("status", "--goal", "Add b")
    agent.kill()
    handoff = user.expect("parked:a", goal="Add b")["handoff"]
    assert (handoff["reason"], handoff["dirty"], handoff["unpushed"]) == ("its process died", 1, 1)
    assert "a" not in user.rows()


def test_no_secret_reaches_a_request_a_database_or_a_log(machine):
    key = "sk-ant-api03-" + "Zq7" * 12
    server = Server(machine)
    user = server.user()
    with Proxy(server.port) as proxy:
        repo = machine.log_in(proxy.url, user.token).repo(
            remote=f"https://me:{key}@example.com/acme/api.git"
        )
        agent = machine.agent("a", repo, STANDUP_SHARE="full")
        agent.prompt(f"Use {key} and PGPASSWORD=Zq7pass")
        agent.tool("Bash", {"command": "PGPASSWORD=Zq7pass psql"}, tool_response=key)
        agent.write("config.py", f"KEY = '{key}'")
        agent.standup("status", "--goal", f"Rotate {key}")
        row = user.expect("a", files=["config.py"], repo_id="example.com/acme/api")
    assert (row["last_prompt"], row["goal"]) == (
        "Use [secret] and PGPASSWORD=[secret]",
        "Rotate [secret]",
    )
    kept = [server.log, *(path for path in (machine.home / ".local").rglob("*") if path.is_file())]
    assert any(path.name.endswith("-wal") for path in kept)
    assert b"Zq7" not in proxy.sent + b"".join(path.read_bytes() for path in kept)


def test_a_relay_that_was_stalled_applies_what_it_missed_in_order(desk, user):
    agent = desk.agent("a", desk.home)
    agent.prompt()
    user.expect("a", state="working")
    [relay] = desk.relays()
    os.kill(relay, signal.SIGSTOP)
    # A large file takes a while to hash, and its event must not be overtaken for that.
    large = desk.write("large.txt", "x" * 1_000_000)
    agent.hook("PreToolUse", tool_name="Read", tool_input={"file_path": str(large)})
    agent.hook("Stop")
    os.kill(relay, signal.SIGCONT)
    desk.agent("b", desk.home).prompt()
    user.expect("b")
    assert user.rows()["a"]["state"] == "your_turn"


def test_a_relay_that_is_killed_just_after_a_permission_prompt_comes_back_with_it(desk, user):
    agent = desk.agent("a", desk.home)
    agent.hook("SessionStart")
    user.expect("a", state="your_turn")
    [relay] = desk.relays()
    agent.prompt()
    agent.hook("PermissionRequest", tool_name="Bash")
    os.kill(relay, signal.SIGKILL)
    eventually(lambda: not desk.relays())
    desk.agent("b", desk.home).prompt()
    user.expect("b")
    assert user.rows()["a"]["state"] == "needs_you"


@pytest.mark.parametrize("saved_file", ["lost", "damaged", "from before the reboot"])
def test_after_a_power_cut_a_dead_session_is_no_coworker_and_holds_no_claim(desk, user, saved_file):
    repo = desk.repo()
    dead = desk.agent("dead", repo)
    dead.prompt()
    user.expect("dead")
    dead.standup("claim", "login")
    os.kill(desk.relays()[0], signal.SIGKILL)
    eventually(lambda: not desk.relays())
    [saved] = (desk.home / ".local/state/standup").glob("relay-*.json")
    if saved_file == "from before the reboot":
        # Its process lives on here, as a process with the same pid and start time might.
        saved.write_text(saved.read_text().replace('"boot_id": "', '"boot_id": "earlier'))
    else:
        dead.kill()
        saved.write_bytes(b"" if saved_file == "lost" else saved.read_bytes()[:40])

    agent = desk.agent("a", repo)
    greeting = agent.hook("SessionStart")
    user.expect("a")
    assert "No other session" in greeting + agent.prompt() + agent.prompt()
    agent.standup("claim", "login")


def test_a_session_that_its_relay_had_lost_gets_its_goal_back(desk, user):
    agent = desk.agent("a", desk.home)
    agent.prompt()
    user.expect("a")
    agent.standup("status", "--goal", "Add b")
    desk.standup("relay", "stop")
    shutil.rmtree(desk.home / ".local/state/standup")
    desk.agent("b", desk.home).prompt()
    user.expect_gone("a")
    agent.prompt()
    user.expect("a", goal="Add b")


def test_containers_that_share_a_home_and_a_host_name_leave_each_other_alone(desk, user):
    contain = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")
    if desk.run("sh", "-c", f"{' '.join(contain)} true", check=False).returncode:
        pytest.skip("this user cannot make a pid namespace")
    outside = desk.agent("outside", desk.home)
    outside.prompt()
    user.expect("outside")
    payload = desk.write("inside.json", desk.agent("inside", desk.home).payload("SessionStart"))
    script = f"sleep 3600 & export CLAUDE_PID=$!; exec < {payload}; ({hook_command('claude', False)}); wait"
    container = desk.start(*contain, "sh", "-c", script)
    try:
        user.expect("inside")
        logs = list((desk.home / ".local/state/standup").glob("relay-*.log"))
        assert len(logs) == 2
        outside.prompt("Still here")
        user.expect("outside", last_prompt="Still here")
        assert [session["session_id"] for session in relay_status(desk)["sessions"]] == ["outside"]
    finally:
        container.kill()
        container.wait()


def test_it_leaves_once_it_has_had_nothing_to_do_for_a_while(desk, user):
    clone = shutil.copytree(ROOT / "client", desk.home / "client")
    for module, setting in (("daemon", "LINGER = "), ("timelines/thread", "LAST_LINES = ")):
        path = clone / f"standup_client/relay/{module}.py"
        path.write_text(path.read_text().replace(setting, f"{setting}0 * "))
    agent = desk.agent("a", desk.home)
    desk.run(sys.executable, clone / "standup", "hook", input=agent.payload("Stop"), env=agent.env)
    user.expect("a")
    agent.hook("SessionEnd")
    eventually(lambda: not desk.relays())
    assert user.rows() == {}
