import json
import os
from collections import deque

import pytest

from standup_client.relay import requests
from standup_client.relay.core import effects, events
from standup_client.relay.core.apply import apply
from standup_client.relay.core.state import State
from standup_client.relay.sinks.handoffs import gather_handoff
from standup_client.relay.sources.intake import Intake
from standup_client.relay.sources.polls import poll

BOARD = "http://127.0.0.1:9"


class Bench:
    """A relay with no threads and no board, on a clock that the test moves.

    It hears hooks and polls as the real one does. All other effects are only kept.
    """

    def __init__(self, machine, clock):
        self.machine, self.clock = machine, clock
        self.env = {"verb": "hook", "agent": "claude", "ppid": "1", "CLAUDE_PID": str(os.getpid())}
        self.env["CLAUDE_CONFIG_DIR"] = machine.env["CLAUDE_CONFIG_DIR"]
        self.intake = Intake(self.apply, statusline=bytes)
        self.reset()

    def reset(self):
        self.state, self.effects, self._poll = State(), [], None
        self.log_in(BOARD)

    def log_in(self, url, share="summary"):
        self.apply(events.SettingsRead(events.Login(url, "token"), "desk", share))

    def apply(self, event):
        inbox = deque([event])
        while inbox:
            for effect in apply(self.state, inbox.popleft(), self.clock()):
                self.effects.append(effect)
                if isinstance(effect, effects.Poll):
                    self._poll = effect
                elif isinstance(effect, effects.GatherHandoff):
                    gather_handoff(effect, inbox.append)

    def hear(self, payload, **env):
        self.clock.advance(1)
        fields = {**self.env, "at": str(self.clock()), **env}
        self.intake.hear(fields, json.dumps(payload).encode(), respond=bytes)
        return self.state.sessions.get(payload.get("session_id"))

    def hook(self, event, env=None, **fields):
        payload = {"session_id": "a", "cwd": str(self.machine.home), "hook_event_name": event}
        return self.hear({**payload, **fields}, **(env or {}))

    def follow(self, board=BOARD):
        request = requests.Follow(board, {"claude": self.env["CLAUDE_CONFIG_DIR"]})
        self.apply(events.VerbCalled(request, repr))

    def wait(self, seconds=0):
        """Lets time pass, and then polls all that there is now."""
        self.clock.advance(seconds)
        self.state.is_polling, self.state.polled_at = False, 0
        self.apply(events.Tick())
        poll(self._poll, self.apply)

    def status(self, status, **fields):
        """Writes Claude Code's status file, and lets the relay notice."""
        self.clock.advance(1)
        own = {"sessionId": "a", "pid": os.getpid(), "cwd": str(self.machine.home)}
        written = {**own, "status": status, "statusUpdatedAt": self.clock() * 1000, **fields}
        path = self.machine.write(f".claude/sessions/{os.getpid()}.json", json.dumps(written))
        os.utime(path, (self.clock(),) * 2)
        self.wait()


@pytest.fixture
def relay(machine, clock):
    return Bench(machine, clock)
