import json
import os

import pytest

from standup_client.git.changes import unmerged
from standup_client.git.pulls import Merge, pull_request


@pytest.fixture
def origin(machine):
    return machine.repo("origin", remote=None)


@pytest.fixture
def work(machine, origin):
    work = machine.clone(origin)
    machine.git(work, "switch", "-qc", "feature")
    return work


def files(work, merge=None):
    return sorted(unmerged(str(work), "feature", merge))


def test_committed_staged_edited_deleted_and_new_files_count(machine, work):
    machine.commit(work, {"committed.py": "", ".gitattributes": "gen/** linguist-generated\n"})
    machine.git(work, "mv", "README.md", "READ ME.md")
    for path in ("src/a.py", "new/é\n.py", "gen/client.py", "ignored.log"):
        machine.write(work / path, "changed")
    machine.write(work / ".git/info/exclude", "*.log")
    assert files(work) == [
        ".gitattributes",
        "READ ME.md",
        "README.md",
        "committed.py",
        "new/é\n.py",
        "src/a.py",
    ]


def test_a_sandboxs_placeholders_are_no_changes_but_other_empty_files_are(machine, work):
    for path in (".bashrc", "src/.vscode", "HEAD"):
        machine.write(work / path, "").chmod(0o444)
    machine.write(work / ".gitkeep", "")
    machine.write(work / ".locked", "text").chmod(0o444)
    assert files(work) == [".gitkeep", ".locked"]


def test_what_the_base_changed_is_not_this_sessions(machine, origin, work):
    machine.commit(origin, {"src/a.py": "a = 9\n"})
    machine.git(work, "fetch", "-q")
    assert files(work) == []


def test_a_file_drops_out_once_it_is_as_it_was(machine, work):
    machine.commit(work, {"src/a.py": "a = 2\n"})
    machine.write(work / "src/a.py", "a = 1\n")
    assert files(work) == []


def test_squash_merged_work_drops_out_even_after_the_base_moves_on(machine, origin, work):
    machine.commit(work, {"src/a.py": "a = 2\n", "later.py": ""})
    machine.commit(origin, {"src/a.py": "a = 2\n"}, "Squashed")
    machine.commit(origin, {"src/a.py": "a = 3\n"})
    assert files(work) == ["later.py", "src/a.py"]
    machine.git(work, "fetch", "-q")
    assert files(work) == ["later.py"]


def test_a_merged_pull_request_drops_out_without_a_fetch_and_later_work_does_not(machine, work):
    machine.commit(work, {"merged.py": ""})
    tip = machine.git(work, "rev-parse", "HEAD")
    machine.commit(work, {"later.py": ""})
    assert files(work, Merge(tip, "2020-01-01T00:00:00Z")) == ["later.py"]


def test_an_old_pull_request_of_the_same_branch_name_hides_no_new_work(machine, work):
    machine.env["GIT_COMMITTER_DATE"] = "2021-01-01T00:00:00Z"
    machine.commit(work, {"new.py": ""})
    never_fetched = "1" * 40
    assert files(work, Merge(never_fetched, "2020-01-01T00:00:00Z")) == ["new.py"]
    assert files(work, Merge(never_fetched, "2022-01-01T00:00:00Z")) == []


def test_a_partial_clone_is_never_made_to_fetch(machine, origin):
    machine.git(origin, "config", "uploadpack.allowFilter", "true")
    machine.git(machine.home, "clone", "-q", "--filter=tree:0", origin.as_uri(), "partial")
    work = machine.home / "partial"
    machine.git(work, "switch", "-qc", "feature")
    machine.commit(work, {"src/a.py": "mine"})
    machine.commit(origin, {"src/a.py": "theirs"})
    machine.git(work, "fetch", "-q")
    packs = set(work.glob(".git/objects/pack/*"))
    assert files(work) == ["src/a.py"]
    assert set(work.glob(".git/objects/pack/*")) == packs


def test_a_flood_of_untracked_files_comes_after_the_real_work(machine, work):
    machine.commit(work, {"committed.py": ""})
    for path in ("build/1", "build/2", "build/3", "src/a.py", "web/new.js"):
        machine.write(work / path, "changed")
    assert list(unmerged(str(work), "feature"))[:3] == ["src/a.py", "committed.py", "web/new.js"]


def test_unpushed_commits_count_on_the_trunk_and_not_on_branches_from_it(machine, work):
    machine.git(work, "switch", "-q", "main")
    machine.commit(work, {"unpushed.py": ""})
    assert list(unmerged(str(work), "main")) == ["unpushed.py"]
    assert files(machine.worktree(work, "next")) == []


def test_a_repo_with_no_commit_has_its_new_files(machine):
    machine.git(machine.home, "init", "-q", "empty")
    assert files(machine.write("empty/a.py", "").parent) == ["a.py"]


def test_two_hundred_commits_beside_the_probe_never_meet_a_lock(machine, work):
    script = "for n in $(seq 200); do echo $n > src/a.py; touch README.md; git commit -qam $n || exit 1; done"
    committer, probes = machine.start("sh", "-c", script, cwd=work), 0
    while committer.poll() is None:
        probes += len(files(work))
    assert (committer.returncode, probes > 1) == (0, True)


def test_gh_is_optional_and_asked_once(machine, work, monkeypatch):
    answer = {"number": 7, "title": "Fix", "state": "OPEN", "url": "https://example.com/7"}
    gh = machine.write(
        "bin/gh", f"#!/bin/sh\necho >> \"$HOME/asked\"\necho '{json.dumps(answer)}'\n"
    )
    monkeypatch.setenv("PATH", str(gh.parent))
    assert pull_request(str(work), "api", "without-gh", wait=5) is None
    os.chmod(gh, 0o755)
    assert [pull_request(str(work), "api", "feature", wait=5)[:4] for _ in range(2)] == [
        tuple(answer.values())
    ] * 2
    assert (machine.home / "asked").read_text() == "\n"
