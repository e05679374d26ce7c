import json
import shlex

import pytest

from tests.support.server import Server
from tests.support.tools import STANDUP


def join(host, machine, owner):
    invite = json.loads(host.standup("invite", owner, "--json").stdout)
    machine.run(*shlex.split(invite["command"]))


def test_the_host_lists_removes_and_invites_back_with_no_restart(machine, machines):
    Server(machine, SECRET_KEY="", STANDUP_TEAM="1")
    laptop = machines("laptop")
    assert machine.standup("people").stdout == "nobody has signed in yet\n"
    join(machine, laptop, "Ada")
    assert machine.standup("people").stdout.startswith("ada\n  machine  laptop, used ")

    assert "nobody has signed in as adda" in machine.standup("people", "remove", "adda").stderr
    assert machine.standup("people", "remove", "ADA").stdout.startswith("removed ada:")
    assert "ada was removed" in laptop.standup("list", check=False).stderr
    assert "ada (removed)" in machine.standup("people").stdout

    join(machine, laptop, "ada")
    laptop.standup("list")


def test_people_needs_the_boards_secret(machine, user):
    def run(**env):
        return machine.standup("people", "--url", user.url, env=env, check=False)

    assert "there is no board's secret" in run().stderr
    assert "does not accept the secret" in run(SECRET_KEY="another").stderr
    assert run(SECRET_KEY=user.server.env["SECRET_KEY"]).returncode == 0
    assert not (machine.home / ".local/share").exists()


@pytest.mark.parametrize("variable", ["CLAUDECODE", "GEMINI_CLI", "CODEX_THREAD_ID"])
def test_an_agent_neither_invites_nor_removes(machine, user, variable):
    env = {"SECRET_KEY": user.server.env["SECRET_KEY"], variable: "1"}
    for verb in (["invite"], ["people", "remove", user.owner]):
        result = machine.standup(*verb, "--url", user.url, env=env, check=False)
        assert (result.returncode, result.stdout) == (1, "")
        assert f"{variable} shows that this is an agent's session" in result.stderr
    assert user.rows() == {}


def test_an_invite_says_whom_it_is_for_and_shows_a_terminal_its_qr_code(machine):
    assert machine.standup("invite", "Ada").stdout.startswith("This invite is for ada.")
    assert "is for you, the host" in machine.standup("invite").stdout
    terminal = machine.terminal(STANDUP, "invite", "ada", size=(120, 60))
    assert "█ ▄▄▄▄▄ █" in terminal.expect("standup login")


def test_a_machine_that_logs_in_again_replaces_its_own_token_and_no_namesakes(machine, machines):
    Server(machine, SECRET_KEY="", STANDUP_TEAM="1")
    laptop, namesake = machines("laptop"), machines("namesake")
    namesake.env["STANDUP_MACHINE"] = "laptop"
    for each in (namesake, laptop, laptop):
        join(machine, each, "ada")
    [ada] = json.loads(machine.standup("people", "--json").stdout)["people"]
    assert [device["label"] for device in ada["machines"]] == ["laptop", "laptop"]
    laptop.standup("list"), namesake.standup("list")


def test_a_team_board_says_that_its_own_machine_is_logged_out_and_how_to_log_it_in(machine):
    machine.env["PATH"] = "/usr/bin:/bin"
    server = Server(machine, STANDUP_TEAM="1")
    [note] = server.notes
    assert note.startswith("This machine is not logged in.")
    assert "as local" in machine.run("sh", "-c", note.partition("run: ")[2]).stdout
    server.stop()
    server.start()
    assert server.notes == []
