"""Where work starts, and what is left alone."""

import shutil

import pytest

from tests.support.runner import HOLD


@pytest.mark.parametrize("branch", ["master", "develop"])
def test_a_repo_with_no_remote_and_no_main_works(shops, desk, person, branch):
    shop = shops(desk.repo(remote=None))
    shop.git("branch", "-m", branch)
    shop.start()
    id = shop.ready()
    person.expect(id, state="merged")
    assert shop.git("show", f"{branch}:item-{id}") == "1"


def test_the_setting_names_the_base(shop, person):
    shop.git("branch", "release")
    shop.start(RUNNER_BASE_BRANCH="release")
    person.expect(shop.ready(), state="merged")
    assert shop.git("rev-list", "--count", "main..release") == "2"


def test_a_leftover_branch_or_folder_is_left_alone(shop, desk, person):
    id = shop.ready()
    shop.git("branch", f"worker/item-{id}")
    notes = desk.write(shop.home.worktrees / f"item-{id}-2" / "notes", "mine\n")
    before = shop.git("rev-parse", f"worker/item-{id}")
    shop.start()
    person.expect(id, state="merged")
    assert person.history(id, "commit")[0]["branch"] == f"worker/item-{id}-3"
    assert shop.git("rev-parse", f"worker/item-{id}") == before
    assert notes.read_text() == "mine\n"


@pytest.mark.parametrize("extra", ["touch notes", "git commit -q --allow-empty -m Mine"])
def test_a_worktree_that_holds_more_than_what_landed_is_kept(shop, desk, person, extra):
    shop.git("config", "status.showUntrackedFiles", "no")
    shop.start(RUNNER_VERIFY=HOLD)
    id = shop.ready()
    shop.held()
    desk.run("sh", "-c", extra, cwd=shop.worktree(id))
    shop.release()
    person.expect(id, state="merged")
    assert "is kept" in person.history(id, "merge")[0]["body"]
    assert str(shop.worktree(id)) in shop.standup("status").stdout


@pytest.mark.parametrize("damage", ["folder", "link"])
def test_a_broken_worktree_never_leads_to_the_users_checkout(shop, person, damage):
    shop.cast("worker", "[ $turn = 1 ] && commit first && answer stuck && exit")
    shop.start()
    id = shop.ready()
    person.expect(id, state="stuck")
    if damage == "link":
        (shop.worktree(id) / ".git").unlink()
        person.do("answer", id, text="Go on")
        person.expect(id, question=lambda text: "no longer a worktree" in (text or ""))
        assert shop.git("rev-list", "--count", "main") == "1"
    shutil.rmtree(shop.worktree(id))
    person.do("answer", id, text="Go on")
    person.expect(id, state="merged")
    assert (shop.repo / "first").exists()


def test_ignored_paths_are_left_out_and_never_deleted(shop, desk, person):
    desk.commit(shop.repo, {"secrets/prod.key": "1\n", "data set.csv": "1\n"})
    (shop.repo / ".standupignore").write_bytes(b"\xef\xbb\xbfsecrets/\r\n# Large\r\n*.csv\r\n")
    look = 'ls >>"$stage/seen"; git status --porcelain >>"$stage/seen"'
    shop.cast("worker", f"{look}; commit src/a.py $turn; hold; answer done; exit")
    shop.cast("reviewer", look)
    shop.start()
    id = shop.ready()
    shop.held()
    desk.commit(shop.repo, {"secrets/prod.key": "2\n", "secrets/new": "2\n", "src/a.py": "mine\n"})
    shop.release()
    person.expect(id, state="merged")
    files = [line for line in (shop.stage / "seen").read_text().splitlines() if line[2] != " "]
    assert set(files) == {"README.md", "src"}
    assert shop.git("diff", "--name-only", "main^1", "main") == "src/a.py"
    assert not shop.worktree(id).exists()


def test_an_item_follows_a_base_that_is_renamed(shop, person):
    shop.cast("worker", "[ $turn = 1 ] && answer stuck && exit")
    shop.start()
    id = shop.ready()
    person.expect(id, state="stuck")
    shop.git("branch", "-m", "trunk")
    person.do("answer", id, text="Go on")
    person.expect(id, state="merged")


def test_a_file_in_a_submodule_that_is_not_checked_out_is_work_too(shop, person):
    shop.git("update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},lib")
    shop.git("commit", "-qm", "Add a submodule")
    shop.cast("worker", "touch lib/patch")
    shop.start()
    id = shop.ready()
    assert "what is left: lib" in person.expect(id, state="stuck")["question"]
    assert (shop.worktree(id) / "lib/patch").exists()


def test_a_sparse_checkout_lands_work_and_deletes_nothing_outside_it(shop, desk, person):
    desk.commit(shop.repo, {"far/away": "1\n"})
    shop.git("sparse-checkout", "set", "src")
    shop.start()
    id = shop.ready()
    person.expect(id, state="merged")
    assert shop.git("diff", "--name-only", "main^1", "main") == f"item-{id}"
    assert not (shop.repo / "far").exists()
