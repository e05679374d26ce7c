"""The server as a process."""

import contextlib
import json
import socket
import stat
import threading

import httpx
import pytest

from tests.support.server import Server
from tests.support.tools import STANDUP
from tests.support.waiting import eventually


def open_stream(user):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.connect(("127.0.0.1", user.server.port))
    request = f"GET /stream HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {user.token}\r\n\r\n"
    connection.sendall(request.encode())
    assert connection.recv(12) == b"HTTP/1.1 200"
    return connection


def test_a_first_start_needs_no_configuration_and_keeps_its_files_private(machine):
    server = Server(machine, SECRET_KEY="")
    machine.standup("register", "--session-id", "a")
    assert "a  working" in machine.standup("list").stdout
    data = machine.home / ".local/share/standup"
    private = [data / "secret", *data.glob("standup.db*"), machine.home / ".config/standup/env"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in private} == {0o600}

    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        assert browser.get("/sessions").status_code == 401
        browser.post("/auth/link", json={"code": server.link.partition("#")[2]})
        assert len(browser.get("/sessions").json()["sessions"]) == 1

    server.stop()
    Server(machine, SECRET_KEY="")
    assert "a  working" in machine.standup("list").stdout


def test_a_token_is_by_default_for_the_owner_whom_serve_signs_in(machine):
    server = Server(machine, SECRET_KEY="")
    headers = {"Authorization": f"Bearer {machine.standup('token').stdout.strip()}"}
    body = {"session_id": "s1", "machine": "desk", "repo": "solo", "goal": "By curl"}
    httpx.post(f"{server.url}/sessions", json=body, headers=headers, trust_env=False)
    assert "By curl" in machine.standup("list", cwd=machine.repo("solo", remote=None)).stdout


def test_serve_never_replaces_a_login_to_another_board(desk):
    saved = (desk.home / ".config/standup/env").read_text()
    assert "stays logged in" in Server(desk, SECRET_KEY="").notes[0]
    assert (desk.home / ".config/standup/env").read_text() == saved


def test_sessions_that_serve_found_stay_on_its_board_after_a_login_elsewhere(machine, user):
    pid = machine.start("sleep", "3600").pid
    status = {"pid": pid, "sessionId": "mine", "cwd": str(machine.home), "status": "idle"}
    machine.write(f".claude/sessions/{pid}.json", json.dumps(status))
    server = Server(machine, SECRET_KEY="")
    eventually(lambda: "mine" in machine.standup("list", "--all").stdout)
    machine.log_in(user.url, user.token)
    eventually(lambda: len(machine.relays()) == 2)
    server.stop()
    assert user.rows() == {}


def test_kill_9_loses_no_acknowledged_write(machine):
    server = Server(machine)
    user, acknowledged = server.user(), []

    def write(name):
        with contextlib.suppress(httpx.HTTPError):
            for number in range(1000):
                acknowledged.append(user.post(f"{name}-{number}")["session_id"])

    writers = [threading.Thread(target=write, args=[name]) for name in "abcd"]
    for writer in writers:
        writer.start()
    eventually(lambda: len(acknowledged) > 60)
    server.kill()
    for writer in writers:
        writer.join()
    server.start()
    assert set(acknowledged) <= set(user.rows())


def test_a_connection_is_closed_as_soon_as_its_peer_has_left(user):
    with socket.create_connection(("127.0.0.1", user.server.port), timeout=10) as peer:
        peer.sendall(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
        answer = b""
        while not answer.endswith(b"}"):
            answer += peer.recv(4096)
        peer.shutdown(socket.SHUT_WR)
        assert peer.recv(4096) == b""


def test_stalled_connections_delay_neither_others_nor_a_shutdown(machine):
    server = Server(machine)
    user = server.user()
    address = ("127.0.0.1", server.port)
    with (
        open_stream(user),
        socket.create_connection(address) as head,
        socket.create_connection(address) as body,
    ):
        head.sendall(b"POST /sess")
        body.sendall(
            f"POST /sessions HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {user.token}\r\nContent-Length: 9\r\n\r\n{{".encode()
        )
        for number in range(12):
            user.post(f"s{number}", files=[f"{n:01900}" for n in range(500)])
        assert user.post("last")["session_id"] == "last"
        assert server.stop() == 0
    assert server.log.read_text() == ""


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"PORT": "http"}, "bad setting: PORT"),
        ({"STANDUP_TTL_SECONDS": "-1"}, "bad setting: STANDUP_TTL_SECONDS"),
        ({"GITHUB_CLIENT_ID": "x"}, "GITHUB_CLIENT_SECRET"),
        ({"STANDUP_DB_PATH": "/dev/null/standup.db"}, "STANDUP_DB_PATH"),
        ({"STANDUP_NOTIFY_URLS": "nonsense://hunter2"}, "bad setting: STANDUP_NOTIFY_URLS"),
        ({"PORT": None}, "is in use"),
    ],
)
def test_a_start_that_cannot_work_says_why_in_one_line(machine, env, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        env = {name: value or str(taken.getsockname()[1]) for name, value in env.items()}
        result = machine.run(STANDUP, "serve", "--no-open", env={"PORT": "0", **env}, check=False)
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert message in line
    assert "hunter2" not in line
