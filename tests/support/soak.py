"""Sessions, relays, viewers and a server, while each is killed or cut off at random.

`make soak` runs it at full size, and the tests run a short one. Everything is on loopback.
"""

import contextlib
import os
import random
import signal
import socket
import statistics
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

from standup_client.api.board import Board
from standup_client.api.feed import EVENTS
from standup_client.api.records import read, without
from standup_client.api.replica import Replica
from standup_client.base.errors import Failure
from tests.bench.measure import memory_mb, scratch_machine
from tests.support.server import Server
from tests.support.stand_ins import Proxy
from tests.support.waiting import eventually


class Usage(NamedTuple):
    server_mb: float
    server_files: int
    relay_mb: float
    relay_files: int
    wal_mb: float


class Viewer(threading.Thread):
    def __init__(self, url, token, stopping):
        super().__init__()
        self.board, self.stopping, self.replica = Board(url, token), stopping, Replica()
        self.lock = threading.Lock()

    def run(self):
        while not self.stopping.wait(0.2):
            with contextlib.suppress(Failure):
                for event, data in self.board.stream("/stream"):
                    if event in EVENTS:
                        with self.lock:
                            self.replica.apply(read(EVENTS[event], data))

    def rows(self):
        with self.lock:
            return {
                row.session_id: without(row.raw, ["view"]) for row in self.replica.rows.values()
            }


class Soak(contextlib.ExitStack):
    def __init__(self, seed, sessions, relays, viewers):
        super().__init__()
        self.random, self.stopping = random.Random(seed), threading.Event()
        self.server = Server(self.enter_context(scratch_machine("server")))
        self.user = self.server.user()
        self.viewers = []
        self.callback(lambda: [viewer.join() for viewer in self.viewers])
        self.proxy = self.enter_context(Proxy(self.server.port))
        self.proxy.records = False
        self.callback(self.stopping.set)
        self.board = self.enter_context(Board(self.proxy.url, self.user.token))
        self.machines = [self.enter_context(scratch_machine(f"m{n}")) for n in range(relays)]
        self.repos = {m: m.log_in(self.proxy.url, self.user.token).repo() for m in self.machines}
        # By session: the agent, its true state, and the steps that the board may rightly show.
        self.agents, self.truth, self.steps = {}, {}, {}
        self.counts = dict.fromkeys(["events", "writes", "faults"], 0)
        self._born, self._deaf = 0, None
        for _ in range(sessions):
            self._begin()
        self.viewers += [
            Viewer(self.proxy.url, self.user.token, self.stopping) for _ in range(viewers - 1)
        ]
        for viewer in self.viewers:
            viewer.start()
        self._open_deaf_viewer()
        self.callback(lambda: self._deaf.close())

    def run(self, faults_wanted, fault_every):
        """Returns the usage just before each fault."""
        usages, due = [], time.monotonic() + fault_every
        faults = [self._kill_server, self._kill_relay, self.proxy.cut]
        while self.counts["faults"] < faults_wanted:
            self.random.choices([self._event, self._write, self._replace], [12, 6, 1])[0]()
            if time.monotonic() > due:
                usages.append(self.usage())
                # Each kind comes once, and then the server is spared, so that a leak can show.
                first = self.counts["faults"] < len(faults)
                (
                    faults[self.counts["faults"]]
                    if first
                    else self.random.choices(faults, [1, 5, 5])[0]
                )()
                self.counts["faults"] += 1
                due = time.monotonic() + fault_every
            time.sleep(0.02)
        return usages

    def check(self):
        # A dead relay is replaced by the next hook, and a killed one may lose its last half second.
        for name in list(self.agents):
            self._event(name)

        def states():
            return {
                name: row["state"]
                for name, row in self.user.rows().items()
                if row["type"] == "agent"
            }

        eventually(
            lambda: states() == self.truth, 60, lambda: states().items() ^ self.truth.items()
        )
        rows = self.user.rows()
        assert [
            name for name, steps in self.steps.items() if rows[name]["current_step"] not in steps
        ] == []
        for viewer in self.viewers:
            eventually(lambda viewer=viewer: viewer.rows() == self.user.rows(), 60)
        assert "Traceback" not in self.server.log.read_text()

    def usage(self):
        def files(pid):
            return len(os.listdir(f"/proc/{pid}/fd"))

        server, relays = self.server.process.pid, [pid for m in self.machines for pid in m.relays()]
        wal = Path(self.server.machine.env["XDG_DATA_HOME"], "standup/standup.db-wal")
        relay_mb, relay_files = (max(map(probe, relays), default=0) for probe in (memory_mb, files))
        return Usage(
            memory_mb(server), files(server), relay_mb, relay_files, wal.stat().st_size / 2**20
        )

    def _begin(self):
        self._born += 1
        machine = self.machines[self._born % len(self.machines)]
        agent = machine.agent(f"s{self._born}", self.repos[machine])
        self.agents[agent.session_id], self.steps[agent.session_id] = agent, {None}
        self._event(agent.session_id)

    def _event(self, name=None):
        name = name or self.random.choice(list(self.agents))
        agent = self.agents[name]
        agent.prompt()
        self.truth[name] = state = self.random.choice(["working", "needs_you", "your_turn"])
        if state != "working":
            agent.hook("Stop" if state == "your_turn" else "PermissionRequest", tool_name="Bash")
        self.counts["events"] += 1

    def _write(self):
        name, step = self.random.choice(list(self.agents)), f"step {self.counts['writes']}"
        self.counts["writes"] += 1
        try:
            self.board.call("POST", "/sessions", {"session_id": name, "current_step": step})
            self.steps[name] = {step}
        except Failure:
            self.steps[name].add(step)  # Not acknowledged, so either outcome is right.

    def _replace(self):
        name = self.random.choice(list(self.agents))
        if self.random.random() < 0.5:
            self.agents[name].hook("SessionEnd")
        self.agents.pop(name).kill()
        del self.truth[name], self.steps[name]
        self._begin()

    def _kill_server(self):
        self.server.kill()
        self._event()
        self.server.start()
        self._open_deaf_viewer()

    def _kill_relay(self):
        for pid in self.random.choice(self.machines).relays():
            os.kill(pid, signal.SIGKILL)

    def _open_deaf_viewer(self):
        if self._deaf:
            self._deaf.close()
        self._deaf = socket.create_connection(("127.0.0.1", self.server.port))
        request = (
            f"GET /stream HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {self.user.token}\r\n\r\n"
        )
        self._deaf.sendall(request.encode())


def main(seconds):
    seed = random.randrange(10**6)
    print(f"seed {seed}, {seconds} s, 200 sessions, 5 relays, 100 viewers", flush=True)
    with Soak(seed, sessions=200, relays=5, viewers=100) as soak:
        usages = soak.run(40, fault_every=seconds / 40)
        soak.check()
        print(
            f"{soak.counts}: viewers, server and truth agree, and no acknowledged write is missing"
        )
    quarter, grown = len(usages) // 4, []
    for name, values in zip(Usage._fields, zip(*usages, strict=True), strict=True):
        early, late = max(values[quarter : 2 * quarter]), statistics.median(values[-quarter:])
        print(
            f"{name:<14}{early:8.1f} at most in the second quarter, {late:8.1f} typically in the last"
        )
        if late > early * 1.1 + 2:
            grown.append(name)
    sys.exit(f"not flat: {', '.join(grown)}" if grown else 0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
