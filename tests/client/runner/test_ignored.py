"""Files in a worker's worktree that git ignores, and so leaves out of its commits."""

import json

import pytest

MONEY = "mkdir -p src/lib; echo cents >src/lib/money.py"
CACHES = """
mkdir -p node_modules/x src/__pycache__ env/lib target/debug
touch node_modules/x/index.js src/__pycache__/a.pyc env/lib/six.py target/debug/app
touch env/pyvenv.cfg target/CACHEDIR.TAG; echo '*' >env/.gitignore
"""


@pytest.fixture(autouse=True)
def ignore_rules(shop, desk):
    rules = "lib/\ndist/\n*.local\nnode_modules/\n__pycache__/\ntarget/\n"
    desk.commit(shop.repo, {".gitignore": rules})


def copies(shop, name):
    return [path.read_text() for path in shop.home.folder.rglob(name) if path.is_file()]


def test_they_are_named_before_approval_and_kept_after_the_merge(shop, person):
    shop.cast("worker", MONEY + CACHES)
    shop.start()
    id = shop.ready(merge_authority="needs_approval")
    item = person.expect(id, waiting_for="approval")
    for text in (person.history(id, "commit")[0]["body"], shop.told("reviewer", id)[0]):
        assert "src/lib/money.py" in text
        assert "node_modules" not in text

    person.do("record_artifact", id, kind="code_review", sha=item["tip"], verdict="approve")
    person.expect(id, state="merged")
    kept = shop.home.folder / f"kept/item-{id}"
    assert [path for path in kept.rglob("*") if path.is_file()] == [kept / "src/lib/money.py"]
    assert (kept / "src/lib/money.py").read_text() == "cents\n"
    assert str(kept) in person.history(id, "merge")[0]["body"]
    assert str(kept) in shop.standup("status").stdout
    assert json.loads(shop.standup("status", "--json").stdout)["kept"] == [str(kept)]
    assert not shop.worktree(id).exists()


def test_caches_and_dependencies_go_without_a_word(shop, person):
    shop.cast("worker", CACHES)
    shop.start()
    id = shop.ready()
    person.expect(id, state="merged")
    assert person.history(id, "commit")[0]["body"] == "Did it"
    assert person.history(id, "merge")[0]["body"] == "Merged into main."
    assert copies(shop, "index.js") == []


def test_a_large_build_hides_no_source_file_and_odd_names_are_kept(shop, person):
    build = "mkdir dist; (cd dist; seq 500 | xargs touch)"
    odd = "echo odd >\"$(printf 'a\\n# b\\377.local')\"; ln -s /nowhere link.local"
    shop.cast("worker", f"{MONEY}; {build}; {odd}; git init -q vendor/lib")
    shop.start()
    id = shop.ready()
    person.expect(id, state="merged")
    summary = person.history(id, "commit")[0]["body"]
    assert "dist/ (500 files)" in summary
    assert "src/lib/money.py" in summary
    assert "\n# b" not in summary + shop.told("reviewer", id)[0]
    kept = shop.home.folder / f"kept/item-{id}"
    assert copies(shop, "a*.local") == ["odd\n"]
    assert (kept / "link.local").is_symlink()
    assert (kept / "vendor/lib/.git/refs/heads").is_dir()


def test_a_worker_whose_only_work_is_ignored_is_told_why_it_does_not_count(shop, person):
    shop.cast("worker", f"{MONEY}; [ $turn = 1 ] && answer done && exit; git add -f src/lib")
    shop.start()
    id = shop.ready()
    person.expect(id, state="merged")
    assert "src/lib/money.py" in shop.told("worker", id)[1]
    assert shop.git("show", "main:src/lib/money.py") == "cents"


def test_a_base_that_gains_the_same_path_does_not_overwrite_the_workers_file(shop, desk, person):
    shop.cast("worker", f"[ $turn = 1 ] && {{ {MONEY}; hold; }}; commit clash; answer done; exit")
    shop.start()
    id = shop.ready()
    shop.held()
    desk.write(shop.repo / "src/lib/money.py", "floats\n")
    shop.git("add", "--force", "src/lib/money.py")
    desk.commit(shop.repo, {"clash": "mine\n"})
    shop.release()
    person.expect(id, state="merged")
    assert copies(shop, "money.py") == ["cents\n"]
    assert "src/lib/money.py" in shop.told("reviewer", id)[1]
    assert "kept" in person.history(id, "merge")[0]["body"]


def test_the_worktree_stays_if_they_cannot_be_moved(shop, desk, person):
    desk.write(shop.home.folder / "kept", "Not a folder\n")
    shop.cast("worker", MONEY)
    shop.start()
    id = shop.ready()
    person.expect(id, state="merged")
    assert (shop.worktree(id) / "src/lib/money.py").exists()
    assert str(shop.worktree(id)) in person.history(id, "merge")[0]["body"]
