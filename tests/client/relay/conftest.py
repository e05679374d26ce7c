import json
import os
import socket

import pytest

from standup_client.relay import daemon
from standup_client.relay.state import State


class Bench:
    """A relay in this process, with no threads of its own, on a clock that the test moves."""

    def __init__(self, machine, clock, listener):
        self.machine, self.clock = machine, clock
        self.state = State(clock)
        self.state.reload_config()
        self.daemon = daemon.Daemon(
            str(machine.write("relay.sock", "").with_suffix("")), listener, self.state
        )
        self.daemon.sender.problem = "nothing is sent, so no hook waits"
        self.env = {"agent": "claude", "ppid": "1", "CLAUDE_PID": str(os.getpid())}
        self.env["CLAUDE_CONFIG_DIR"] = machine.env["CLAUDE_CONFIG_DIR"]

    def hear(self, payload, **env):
        self.clock.advance(1)
        self.daemon.intake.hear({**self.env, **env}, json.dumps(payload).encode())
        return self.state.sessions.get(payload.get("session_id"))

    def hook(self, event, **fields):
        return self.hear(
            {"session_id": "a", "cwd": str(self.machine.home), "hook_event_name": event, **fields}
        )

    def follow(self):
        self.daemon.watcher.follow(self.env["CLAUDE_CONFIG_DIR"], "summary", self.state.config.url)

    def wait(self, seconds):
        self.clock.advance(seconds)
        self.daemon.tick()

    def status(self, status, **fields):
        """Writes Claude Code's status file, and lets the relay notice."""
        self.clock.advance(1)
        fields = {
            "sessionId": "a",
            "pid": os.getpid(),
            "cwd": str(self.machine.home),
            "status": status,
            **fields,
        }
        text = json.dumps({"statusUpdatedAt": self.clock() * 1000, **fields})
        os.utime(
            self.machine.write(f".claude/sessions/{os.getpid()}.json", text), (self.clock(),) * 2
        )
        self.daemon.tick()


@pytest.fixture
def relay(machine, clock, monkeypatch):
    monkeypatch.setattr(daemon, "LAYERS", [])
    with socket.socket() as listener:
        yield Bench(machine.log_in("http://127.0.0.1:9", "token"), clock, listener)
