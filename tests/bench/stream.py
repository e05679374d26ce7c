"""From a write to its arrival at every viewer, and what the server holds meanwhile."""

import contextlib
import resource
import selectors
import socket
import time

from standup_client.api.board import Board
from tests.bench.measure import cpu_percent, memory_mb, percentile, scratch_machine, timed
from tests.support.server import Server
from tests.support.tools import STANDUP

WRITES = 200


class Viewers(contextlib.ExitStack):
    def __init__(self, user, count):
        super().__init__()
        self.selector = self.enter_context(selectors.DefaultSelector())
        request = f"GET /stream HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {user.token}\r\n\r\n"
        for _ in range(count):
            viewer = self.enter_context(socket.create_connection(("127.0.0.1", user.server.port)))
            viewer.sendall(request.encode())
            self.selector.register(viewer, selectors.EVENT_READ)
        self.arrivals(b"]}\n\n")

    def arrivals(self, marker):
        """When the marker reached each viewer."""
        tails, times = dict.fromkeys(self.selector.get_map(), b""), []
        while tails:
            ready = self.selector.select(60)
            assert ready, "the stream stalled"
            for key, _ in ready:
                data = tails.get(key.fd, b"") + key.fileobj.recv(2**20)
                if key.fd in tails and marker in data:
                    times.append(time.perf_counter())
                    del tails[key.fd]
                elif key.fd in tails:
                    tails[key.fd] = data[-len(marker) :]
        return times


def fill(user, rows):
    with Board(user.url, user.token) as board:
        for start in range(0, rows, 100):
            sessions = [
                {
                    "session_id": f"s{n}",
                    "repo": f"repo{n % 20}",
                    "path": f"/w/{n}",
                    "last_prompt": "Fix the login timeout",
                    "files": {f"src/{n}/{k}.py": "1" for k in range(5)},
                }
                for n in range(start, start + 100)
            ]
            board.call(
                "POST",
                "/events",
                {"relay": "r", "seq": start, "machine": "desk", "sessions": sessions},
            )


def latency(user, viewers):
    samples = []
    with socket.create_connection(("127.0.0.1", user.server.port)) as writer:
        for number in range(WRITES):
            body = f'{{"session_id": "s0", "goal": "write {number}."}}'
            head = f"POST /sessions HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {user.token}\r\n"
            began = time.perf_counter()
            writer.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
            samples += [at - began for at in viewers.arrivals(f"write {number}.".encode())]
            answer = b""
            while not answer.endswith(b"}"):
                answer += writer.recv(2**16)
    return [percentile(samples, percent) * 1000 for percent in (99, 50)]


def run(report):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4096), hard))
    for rows, count, slowest, largest in ((200, 100, 15, 120), (5000, 1000, 75, 250)):
        with scratch_machine() as machine:
            server = Server(machine)
            user = server.user()
            fill(user, rows)
            with Viewers(user, count) as viewers:
                p99, median = latency(user, viewers)
                what = f"a write to its arrival at {count} viewers, p99"
                report.figure(what, p99, "ms", slowest, beside=f"median {median:.1f} ms")
                peak = memory_mb(server.process.pid, "VmHWM")
                report.figure(
                    f"server's peak memory, {rows} rows, {count} viewers", peak, "MB", largest
                )
            server.stop()
            took = timed(
                lambda s=server, u=user: (
                    s.start(),
                    u.request("GET", "/healthz").raise_for_status(),
                )
            )
            report.figure(f"standup serve to a healthy answer, {rows} rows stored", took, "s", 2)
            if rows == 200:
                watch = machine.log_in(user.url, user.token).terminal(
                    STANDUP, "watch", size=(200, 50)
                )
                watch.expect("● live")
                report.figure(
                    "standup watch, idle, 200 rows, of a core", cpu_percent(watch.pid, 20), "%", 1
                )
