"""The runner, with an agent that takes no time."""

import contextlib
import statistics
import time

from tests.bench.measure import against_python, cpu_percent, memory_mb, scratch_machine
from tests.support.items import Person
from tests.support.runner import Shop
from tests.support.server import Server
from tests.support.waiting import eventually


def run(report):
    with scratch_machine() as machine:
        user = Server(machine).user()
        repo = machine.log_in(user.url, user.token).repo()
        with contextlib.closing(Shop(machine, Person(user), repo)) as shop:
            shop.start(RUNNER_VERIFY="true")
            waits = [_time_to_spawn(shop) for _ in range(10)]
            beside = f"median {statistics.median(waits):.2f} s"
            report.figure(
                "from Ready to a spawned worker, the worst", max(waits), "s", 1, beside=beside
            )
            for count in (20, 200):
                what = f"from Ready to merged, an item, for {count} at concurrency 4"
                report.figure(what, _time_to_merge(shop, count) / count, "s", 1)
            pid = shop.process.pid
            report.figure("runner, idle, of a core", cpu_percent(pid, 30), "%", 1)
            report.figure("runner, memory", memory_mb(pid), "MB")
            for action in ("status", "logs"):
                what = f"standup runner {action}"
                against_python(report, what, machine, lambda a=action: shop.standup(a), rounds=10)


def _time_to_spawn(shop):
    id = shop.person.add(merge_authority="pre_approved")
    began = time.time()
    shop.person.do("transition", id, to="ready")
    shop.person.expect(id, state="merged")
    return (shop.stage / f"worker.{id}.1").stat().st_mtime - began


def _time_to_merge(shop, count):
    person = shop.person
    person.do("configure_repo", repo=shop.repo_id, paused=True)
    ids = [shop.ready() for _ in range(count)]
    began = time.time()
    person.do("configure_repo", repo=shop.repo_id, paused=False)
    eventually(lambda: (shop.repo / f"item-{ids[-1]}").exists(), count * 5, shop.log)
    return max(person.expect(id, state="merged")["state_since"] for id in ids) - began
