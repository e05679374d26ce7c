"""The real relay, while boards, agents and the relay itself come and go."""

import json
import os
import shutil
import signal
import sys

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
