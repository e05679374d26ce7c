"""A real `standup serve`, on a real socket."""

import json
import subprocess
import time

import httpx

from board.auth.signing import Kind, Signer
from tests.support.tools import STANDUP
from tests.support.waiting import eventually

SECRET = "a secret for the tests"


class Server:
    def __init__(self, machine, *arguments, program=STANDUP, **env):
        self.machine, self.program, self.arguments = machine, program, arguments
        self.env = {"SECRET_KEY": SECRET, "PORT": "0", **env}
        self.log = machine.home / "server.log"
        self.start()

    def start(self):
        """Again on the same port and database, after a stop."""
        with self.log.open("a") as log:
            self.process = self.machine.start(
                *(self.program, "serve", "--no-open", "--json", *self.arguments),
                env=self.env,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        started = json.loads(self.process.stdout.readline() or "{}")
        assert started, self.log.read_text()
        self.link, self.notes = started["link"], started["notes"]
        self.port = int(started["url"].rpartition(":")[2])
        self.url = f"http://127.0.0.1:{self.port}"
        self.env["PORT"] = str(self.port)

    def stop(self):
        self.process.terminate()
        return self.process.wait(10)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def issue(self, kind, owner):
        return Signer(self.env["SECRET_KEY"]).issue(kind, owner, time.time())

    def user(self, owner="ada"):
        return User(self, owner)


class User:
    """One owner's view of a running board."""

    def __init__(self, server, owner):
        self.server, self.owner, self.url = server, owner, server.url
        self.token = server.issue(Kind.TOKEN, owner)

    def request(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}"}
        with httpx.Client(trust_env=False, verify=False, timeout=20) as client:
            return client.request(method, self.url + path, json=body, headers=headers)

    def post(self, session_id, **fields):
        body = {"session_id": session_id, "machine": "desk", "repo": "api", **fields}
        return self.request("POST", "/sessions", body).raise_for_status().json()

    def rows(self):
        sessions = self.request("GET", "/sessions").raise_for_status().json()["sessions"]
        return {row["session_id"]: row for row in sessions}

    def expect(self, session_id, timeout=15, **fields):
        """Waits for the row to have these values, and returns it."""

        def matching():
            row = self.rows().get(session_id)
            return row and all(row[name] == value for name, value in fields.items()) and row

        return eventually(matching, timeout, lambda: f"wanted {fields} in {self.rows()}")

    def expect_gone(self, session_id, timeout=15):
        eventually(lambda: session_id not in self.rows(), timeout, self.rows)

    def sign_in_link(self):
        return f"{self.url}/#{self.server.issue(Kind.BROWSER_CODE, self.owner)}"
