"""One update through `POST /events`, among many sessions of 200 files in one repo."""

import random

from standup_client.api.board import Board
from tests.bench.measure import percentile, scratch_machine, timed
from tests.support.server import Server


def run(report):
    with scratch_machine() as machine:
        server = Server(machine)
        for sessions, pool, target in ((200, 20_000, 10), (200, 400, 10), (2000, 200_000, None)):
            user = server.user(f"{sessions}-{pool}")
            with Board(user.url, user.token) as board:
                samples = _updates(board, sessions, pool)
            assert all(row["overlaps"] for row in user.rows().values())
            what = f"an update, {sessions} sessions, 200 files each of {pool:,}, p99"
            beside = f"median {percentile(samples, 50) * 1000:.1f} ms"
            report.figure(what, percentile(samples, 99) * 1000, "ms", target, beside=beside)


def _updates(board, sessions, pool):
    files = [{f"src/{n}.py": "" for n in random.sample(range(pool), 200)} for _ in range(sessions)]

    def send(index):
        session = {
            "session_id": f"s{index}",
            "repo": "api",
            "path": f"/w/{index}",
            "files": files[index],
        }
        session["question"] = {"touches": [{"path": next(reversed(files[index]))}]}
        board.call(
            "POST", "/events", {"relay": "r", "seq": 1, "machine": "m", "sessions": [session]}
        )

    for index in range(sessions):
        send(index)
    samples = []
    for index in random.choices(range(sessions), k=1000):
        del files[index][next(iter(files[index]))]
        files[index][f"src/{random.randrange(pool)}.py"] = ""
        samples.append(timed(lambda index=index: send(index)))
    return samples
