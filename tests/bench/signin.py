"""What credentials cost: checking one, listing them, and getting one."""

import statistics
import time

import httpx

from board.auth.signing import Kind, Signer
from tests.bench.measure import against_python, scratch_machine, timed
from tests.support.github import FakeGitHub
from tests.support.server import SECRET, Server


def run(report):
    with FakeGitHub() as github, scratch_machine("host") as host, scratch_machine() as machine:
        server = Server(host, **github.env)
        with httpx.Client(base_url=server.url, trust_env=False) as client:
            _requests(report, server, client)
            _exchanges(report, github, client)

        def login():
            code = server.issue(Kind.MACHINE_CODE, "ada")
            machine.standup("login", "--url", server.url, "--code", code)

        against_python(report, "standup login --code", machine, login, rounds=15)


def _requests(report, server, client):
    def compare(what, path, headers):
        pairs = [
            (
                timed(lambda: client.get("/config")),
                timed(lambda: client.get(path, headers=headers).raise_for_status()),
            )
            for _ in range(200)
        ]
        base, own = (statistics.median(column) for column in zip(*pairs, strict=True))
        beside = f"{own * 1000:.2f} ms against {base * 1000:.2f} ms for an open route"
        report.figure(what, own / base, "×", beside=beside)

    cookie = Signer(SECRET).issue(Kind.COOKIE, "owner-0", time.time())
    for count, more in ((100, 100), (1000, 900)):
        for number in range(more):
            bearer = {"Authorization": f"Bearer {server.issue(Kind.TOKEN, f'owner-{number % 20}')}"}
            client.get("/auth/me", headers=bearer).raise_for_status()
        compare(f"a request by token, among {count} tokens", "/auth/me", bearer)
        page = {"Cookie": f"standup_{server.port}={cookie}"}
        compare(f"an owner's list, among {count} tokens", "/auth/tokens", page)


def _exchanges(report, github, client):
    def exchange():
        offer = {"github_token": github.token("ada")}
        client.post("/auth/exchange", json=offer).raise_for_status()

    first, *later = (timed(exchange) for _ in range(10))
    beside = f"{statistics.median(later) * 1000:.0f} ms once httpx is loaded"
    report.figure("the first exchange, with GitHub on loopback", first * 1000, "ms", beside=beside)
