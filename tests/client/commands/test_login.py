import json
import socket
import stat
import subprocess

import httpx
import pytest

from board.auth.signing import Kind
from tests.support.github import board_with_github
from tests.support.server import Server
from tests.support.tools import STANDUP

CONFIG = ".config/standup/env"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with board_with_github(tmp_path_factory.mktemp("host"), GITHUB_ALLOWED_USERS="ada") as server:
        yield server


@pytest.fixture
def github(server):
    return server.github


def failure(machine, *arguments):
    """The last line on stderr of a login that saves nothing."""
    result = machine.standup("login", *arguments, check=False)
    assert (bool(result.returncode), result.stdout) == (True, "")
    assert "Traceback" not in result.stderr
    assert not (machine.home / CONFIG).exists()
    return result.stderr.splitlines()[-1]


def test_the_line_that_invite_prints_logs_a_machine_in_once(machine, machines, server):
    printed = server.machine.standup("invite", "Grace", env=server.env).stdout
    [line] = [line for line in printed.splitlines() if "standup login" in line]
    machine.write(CONFIG, "\ufeff# mine\r\nexport STANDUP_SHARE=facts\r\nSTANDUP_TOKEN=old\r\n")
    assert f"logged in to {server.url} as grace" in machine.run("sh", "-c", line).stdout
    machine.standup("list", "--all")
    saved = machine.home / CONFIG
    assert saved.read_text().startswith("# mine\nexport STANDUP_SHARE=facts\nSTANDUP_URL=")
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    again = failure(machines("laptop"), *line.split()[2:])
    assert "already used; get a new code" in again


def test_invite_without_the_boards_secret_says_so_and_prints_no_useless_code(server):
    result = server.machine.standup("invite", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "runs with SECRET_KEY; set the same" in result.stderr


def test_the_browsers_link_is_named_for_what_it_is(machine, user):
    link = user.sign_in_link()
    assert "this is a sign-in link for a browser" in failure(machine, "--url", link, "--code", link)


def test_a_wrong_address_is_named(machine, user):
    assert "--url is required" in failure(machine)
    assert "must start with http://" in failure(machine, "--url", "desk:8080")
    assert "control character" in failure(machine, "--url", f"{user.url}/\nSTANDUP_SHARE=full")
    assert "no GitHub sign-in; pass --code" in failure(machine, "--url", user.url)


def test_the_device_flow_saves_the_boards_token_and_not_githubs(machine, server, github):
    github.visitor, github.polls = "ada", ["authorization_pending"]
    result = machine.standup("login", "--url", f"{server.url}/", "--json")
    assert f"open {github.url}/login/device and enter the code WDJB-MJHT" in result.stderr
    assert json.loads(result.stdout) == {"url": server.url, "owner": "ada@example.com"}
    machine.standup("list", "--all")
    kept = [(machine.home / CONFIG).read_text(), result.stderr, server.log.read_text()]
    assert "gho_" not in "".join(kept)


def test_the_device_flow_passes_on_the_boards_refusal(machine, server, github, monkeypatch):
    github.visitor = "eve"
    assert "eve is not on this board's allowlist" in failure(machine, "--url", server.url)
    monkeypatch.setitem(github.faults, "/user", (503, ""))
    assert failure(machine, "--url", server.url).startswith("standup: GitHub answered the board")


def test_the_original_clients_sign_in_works(server, github):
    """Its requests, as it makes them: no machine, and nothing read but these keys."""
    with httpx.Client(base_url=server.url, trust_env=False, verify=False) as client:
        assert client.get("/config").json()["github_client_id"] == github.env["GITHUB_CLIENT_ID"]
        answer = client.post("/auth/exchange", json={"github_token": github.token("ada")}).json()
        assert answer["email"] == "ada@example.com"
        client.headers["Authorization"] = f"Bearer {answer['token']}"
        assert client.get("/sessions").json()["sessions"] == []


def test_logout_revokes_the_token_and_ends_a_watch_that_uses_it(desk, user):
    watch = desk.start(STANDUP, "watch", "--all", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert b"live" in watch.stdout.readline()
    result = desk.standup("logout", "--json", env={"STANDUP_TOKEN": "another"})
    assert json.loads(result.stdout) == {"revoked": True}
    assert "STANDUP_TOKEN is set in the environment" in result.stderr
    assert watch.wait(20) == 3
    assert b'(this token was revoked); run "standup login"' in watch.stderr.read()
    assert user.token not in (desk.home / CONFIG).read_text()
    assert desk.standup("logout").stdout == "this machine has no saved login\n"


def test_logout_says_so_when_the_board_is_away(machine):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        machine.log_in(f"http://127.0.0.1:{unused.getsockname()[1]}", "a-token")
        assert "revoke it on the board's page" in machine.standup("logout").stderr
    assert "a-token" not in (machine.home / CONFIG).read_text()


def test_a_restart_that_ends_a_token_ends_its_watch_with_the_remedy(machine, machines, github):
    server = Server(machines("host"), **github.env, GITHUB_ALLOWED_USERS="ada")
    github.visitor = "ada"
    machine.standup("login", "--url", server.url)
    invited = machines("laptop").log_in(server.url, server.issue(Kind.TOKEN, "grace"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    watches = [each.start(STANDUP, "watch", "--all", **pipes) for each in (machine, invited)]
    assert all("live" in watch.stdout.readline() for watch in watches)
    changes = [{"GITHUB_ALLOWED_USERS": "linus"}, {"SECRET_KEY": "a new secret"}]
    reasons = ["no longer on this board's allowlist", "its secret changed"]
    for watch, change, reason in zip(watches, changes, reasons, strict=True):
        assert watch.poll() is None
        server.stop()
        server.env.update(change)
        server.start()
        assert watch.wait(30) == 3
        assert f'{reason}); run "standup login"' in watch.stderr.read()
