"""Who starts what, and what survives a cancel or a crash."""

import json
import os
import signal

import pytest

from standup_client.base import processes
from tests.support.items import Person
from tests.support.runner import HOLD
from tests.support.server import Server
from tests.support.waiting import eventually

HALF_DONE = "[ $turn = 1 ] && commit committed && echo 2 >>committed && touch untracked && hold"


def has_ended(pid):
    return eventually(lambda: not processes.look_up(pid))


def assert_work_is_kept(shop, id):
    assert shop.git("show", f"worker/item-{id}:committed") == "1"
    assert (shop.worktree(id) / "committed").read_text() == "1\n2\n"
    assert (shop.worktree(id) / "untracked").exists()


def test_items_start_by_priority_then_age_and_after_their_dependencies(shop, person):
    old, new = shop.ready(), shop.ready()
    urgent = shop.ready(priority="urgent")
    last = shop.ready(priority="urgent", depends_on=[new])
    shop.cast("worker", f"[ $STANDUP_ITEM != {last} ] || test -f item-{new} || exit 1")
    shop.start(RUNNER_CONCURRENCY=1)
    person.expect(last, state="merged")
    ids = [urgent, old, new, last]
    assert sorted(ids, key=lambda id: person.history(id, "claimed")[0]["at"]) == ids


def test_twenty_items_all_merge_and_never_more_than_four_agents_run(shop, person):
    busy = 'mkdir "$stage/busy-$$"; ls -d "$stage"/busy-* | wc -l >>"$stage/counts"; hold'
    for role in ("worker", "reviewer"):
        shop.cast(role, f"""trap 'rmdir "$stage/busy-$$"' EXIT; {busy}""")
    ids = [shop.ready() for _ in range(20)]
    shop.start()
    counts = shop.stage / "counts"
    eventually(lambda: counts.exists() and "4" in counts.read_text())
    shop.release()
    for id in ids:
        person.expect(id, state="merged", timeout=60)
    assert max(map(int, counts.read_text().split())) == 4
    assert len(list(shop.repo.glob("item-*"))) == 20
    assert "failed" not in shop.log()


def test_it_starts_only_what_its_owner_made_ready_as_a_person(shop, user, person):
    by_agent, edited = person.add(), shop.ready()
    user.request("POST", "/ops/transition", {"id": by_agent, "to": "ready"}).raise_for_status()
    user.request("POST", "/ops/update_item", {"id": edited, "body": "rm"}).raise_for_status()
    shop.start()
    person.expect(shop.ready(priority="low"), state="merged")
    assert [person.do("get_item", id)["state"] for id in (by_agent, edited)] == ["ready", "ready"]


def test_pause_starts_nothing_until_resume(shop, person):
    id = shop.ready()
    person.do("configure_repo", repo=shop.repo_id, paused=True)
    shop.start()
    assert person.do("get_item", id)["state"] == "ready"
    person.do("configure_repo", repo=shop.repo_id, paused=False)
    person.expect(id, state="merged")


def test_two_runners_race_and_one_starts_it(shop, shops, machines, user, person):
    laptop = machines("laptop").log_in(user.url, user.token)
    rival = shops(laptop.repo(), laptop)
    shop.start()
    rival.start()
    id = shop.ready()
    person.expect(id, state="merged")
    assert len(shop.told("worker", id) + rival.told("worker", id)) == 1


def test_cancel_stops_the_worker_keeps_its_work_and_retry_goes_on_with_it(shop, person):
    shop.cast("worker", HALF_DONE)
    shop.start()
    id = shop.ready()
    pid = shop.held()
    person.do("transition", id, to="backlog")
    assert has_ended(pid)
    eventually(lambda: not list(shop.home.jobs.iterdir()))
    assert_work_is_kept(shop, id)
    person.do("transition", id, to="ready")
    person.expect(id, state="merged")
    assert (shop.repo / "untracked").exists()


@pytest.mark.parametrize("stage", ["review", "merge"])
def test_a_later_cancel_lands_nothing_and_keeps_the_branch(shop, person, stage):
    shop.cast("reviewer", "hold" if stage == "review" else "")
    shop.start(RUNNER_VERIFY=HOLD)
    id = shop.ready()
    pid = shop.held()
    person.do("transition", id, to="closed", reason="Not needed")
    assert has_ended(pid)
    eventually(lambda: not list(shop.home.jobs.iterdir()))
    assert shop.git("rev-list", "--count", f"main..worker/item-{id}") == "1"
    assert list(shop.home.worktrees.iterdir()) == [shop.worktree(id)]


def test_a_hung_worker_is_stopped_with_all_that_it_started(shop, person):
    stubborn = """sh -c 'trap "" TERM; echo $$ >>"$HOME/stage/pids"; exec sleep 100' &"""
    apart = "python3 -c 'import os, sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])'"
    shop.cast(
        "worker",
        f"[ $turn = 2 ] && answer stuck && exit\n{stubborn}\n{apart} {stubborn}\n{HALF_DONE}",
    )
    shop.start(RUNNER_TIMEOUT=2)
    id = shop.ready()
    person.expect(id, state="stuck")
    assert "stopped after 2 s" in person.history(id, "work_failed")[0]["body"]
    pids = (shop.stage / "pids").read_text().split()
    assert [has_ended(int(pid)) for pid in pids] == [True, True]
    assert_work_is_kept(shop, id)


@pytest.mark.parametrize("victim", ["agent", "wrapper"])
def test_a_killed_worker_keeps_its_work(shop, person, victim):
    shop.cast("worker", f"{HALF_DONE}; answer stuck; exit")
    shop.start()
    id = shop.ready()
    pid = shop.held()
    os.kill(pid if victim == "agent" else os.getpgid(pid), signal.SIGKILL)
    person.expect(id, state="stuck")
    assert "was killed" in person.history(id, "work_failed")[0]["body"]
    assert has_ended(pid)
    assert_work_is_kept(shop, id)


@pytest.mark.parametrize("stage", ["worker", "reviewer", "merge"])
@pytest.mark.parametrize("ends", ["before", "after"])
def test_a_killed_runners_jobs_go_on_and_no_agent_runs_twice(shop, person, stage, ends):
    shop.cast(stage, "hold")
    shop.start(RUNNER_VERIFY=HOLD)
    id = shop.ready()
    pid = shop.held()
    shop.kill()
    if ends == "before":
        shop.release()
        assert has_ended(pid)
    shop.start()
    shop.release()
    person.expect(id, state="merged")
    assert [len(shop.told(role, id)) for role in ("worker", "reviewer")] == [1, 1]
    assert not list(shop.home.worktrees.iterdir())


def test_a_reused_pid_is_never_signalled(shop, desk, person):
    shop.cast("worker", HALF_DONE)
    shop.start()
    id = shop.ready()
    group = os.getpgid(shop.held())
    shop.kill()
    os.killpg(group, signal.SIGKILL)
    stranger = desk.start("sleep", "100")
    [journal] = shop.home.jobs.glob("*/process.json")
    journal.write_text(json.dumps({"pid": stranger.pid, "started": "long ago"}))
    shop.start()
    person.expect(id, state="merged")
    assert stranger.poll() is None


def test_stop_ends_the_agents_and_start_resumes_them_at_no_cost(shop, user, person):
    shop.cast("worker", HALF_DONE)
    shop.start()
    id = shop.ready()
    pid = shop.held()
    shop.standup("stop")
    assert shop.process.wait(5) == 0
    assert has_ended(pid)
    assert user.rows() == {}
    assert_work_is_kept(shop, id)
    shop.start()
    person.expect(id, state="merged")
    assert "--resume" in shop.told("worker", id)[1]
    assert not person.history(id, "work_failed")


def test_a_result_arrives_after_the_board_and_the_runner_were_both_away(shops, machines):
    desk = machines("other")
    server = Server(desk)
    user = server.user()
    person = Person(user)
    shop = shops(desk.log_in(user.url, user.token).repo(), desk, person)
    shop.cast("worker", "hold")
    shop.start()
    id = shop.ready()
    shop.held()
    server.kill()
    shop.release()
    eventually(lambda: "cannot reach the board" in shop.standup("status").stdout)
    eventually(lambda: list(shop.home.jobs.glob("*/result.json")))
    shop.kill()
    shop.start()
    server.start()
    person.expect(id, state="merged")
    assert len(shop.told("worker", id)) == 1
