import pytest

from standup_client.git import carry
from standup_client.git.checkout import find_checkout


@pytest.fixture
def origin(machine):
    seed = machine.repo("seed", remote=None, files={".env": "KEY=example", "a.py": "a = 1"})
    machine.git(machine.home, "clone", "-q", "--bare", seed, "api.git")
    return machine.home / "api.git"


@pytest.fixture
def work(machine, origin):
    return machine.clone(origin)


def push(work, written=()):
    snapshot = carry.make_snapshot(find_checkout(str(work)), "a", written)
    carry.push_snapshot(str(work), snapshot)
    return snapshot


def carried(machine, origin):
    return machine.git(origin, "ls-tree", "-r", "--name-only", "refs/standup/a").split()


def test_a_file_that_was_taken_out_of_git_is_not_pushed(machine, origin, work):
    machine.git(work, "rm", "-q", "--cached", ".env")
    machine.write(work / ".env", "KEY=real")
    assert push(work).left_behind == [".env"]
    assert carried(machine, origin) == ["a.py"]


def test_a_file_that_a_command_renamed_is_carried(machine, origin, work):
    (work / "a.py").rename(work / "b.py")
    machine.write(work / "notes.txt", "mine")
    assert push(work).left_behind == ["notes.txt"]
    assert carried(machine, origin) == [".env", "b.py"]


def test_work_inside_a_submodule_is_counted_and_named(machine, origin, work):
    machine.git(work, "-c", "protocol.file.allow=always", "submodule", "add", "-q", origin, "lib")
    machine.git(work, "commit", "-qm", "Add lib")
    machine.write(work / "lib/a.py", "a = 2")
    assert carry.unsaved_work(str(work)).dirty == 1
    assert push(work).left_behind == ["lib"]
    machine.git(work / "lib", "commit", "-qam", "Not pushed")
    assert push(work).left_behind == ["lib"]


def test_a_merge_in_conflict_is_carried_and_stays_in_conflict(machine, origin, work):
    machine.git(work, "switch", "-qc", "side")
    machine.commit(work, {"a.py": "side"})
    machine.git(work, "switch", "-q", "main")
    machine.commit(work, {"a.py": "main"})
    machine.run("git", "merge", "side", cwd=work, check=False)
    assert "<<<<<<<" in machine.git(origin, "show", f"{push(work).commit}:a.py")
    assert machine.git(work, "status", "--porcelain") == "UU a.py"


def test_a_repo_with_no_commit_carries_what_the_agent_wrote(machine, origin):
    machine.git(machine.home, "init", "-q", "new")
    work = machine.write("new/b.py", "b").parent
    machine.git(work, "remote", "add", "origin", origin)
    push(work, written=["b.py"])
    assert carried(machine, origin) == ["b.py"]


def test_a_snapshot_that_was_replaced_gives_way_to_the_newer_one(machine, origin, work):
    heir = machine.clone(origin, "heir")
    first = push(work)
    machine.write(work / "a.py", "a = 2")
    second = push(work)
    assert carry.fetch_snapshot(find_checkout(str(heir)), first.ref, first.commit) == second.commit
    assert machine.git(heir, "show", f"{second.commit}:a.py") == "a = 2"
