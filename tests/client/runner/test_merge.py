"""Landing, beside a user who is at work in the same repo."""

import pytest

from standup_client.base.errors import Failure
from standup_client.runner import landing
from standup_client.runner.repo import find_base
from tests.support.runner import HOLD


def needs(words):
    return lambda text: words in (text or "")


@pytest.fixture
def remote(desk):
    desk.git(desk.home, "clone", "-q", "--bare", desk.repo("seed", None), "api.git")
    return desk.home / "api.git"


def test_unrelated_changes_in_the_checkout_survive(shop, desk, person):
    shop.git("config", "merge.autoStash", "true")
    shop.git("config", "branch.main.mergeOptions", "--squash")
    desk.write(shop.repo / "README.md", "staged\n")
    shop.git("add", "README.md")
    desk.write(shop.repo / "src/a.py", "edited\n")
    desk.write(shop.repo / "notes", "untracked\n")
    before = shop.git("status", "--porcelain")
    shop.start()
    id = shop.ready()
    person.expect(id, state="merged")
    assert (shop.repo / f"item-{id}").exists()
    assert shop.git("status", "--porcelain") == before
    assert (shop.repo / "src/a.py").read_text() == "edited\n"


@pytest.mark.parametrize("path", ["src/a.py", "untracked", "ignored"])
def test_it_waits_rather_than_overwrite_a_file_and_verifies_once(shop, desk, person, path):
    shop.git("config", "merge.autoStash", "true")
    desk.write(shop.repo / ".git/info/exclude", "ignored\n")
    desk.write(shop.repo / path, "mine\n")
    shop.cast("worker", f"echo theirs >{path}; git add -f {path}")
    shop.start(RUNNER_VERIFY='echo ran >>"$HOME/stage/verified"')
    id = shop.ready()
    person.expect(id, state="merging", waiting_for=needs(f"your changes to {path}"))
    assert (shop.repo / path).read_text() == "mine\n"

    (shop.repo / path).rename(desk.home / "saved")
    shop.git("checkout", ".")
    person.do("transition", id, to="merging")
    person.expect(id, state="merged")
    assert (shop.stage / "verified").read_text() == "ran\n"


def test_it_waits_for_a_rebase_of_the_base(shop, desk, person):
    desk.commit(shop.repo, {"mine": "1\n"})
    before = shop.git("rev-parse", "main")
    desk.run("git", "rebase", "--exec", "false", "HEAD~", cwd=shop.repo, check=False)
    shop.start()
    id = shop.ready()
    person.expect(id, waiting_for=needs("Finish the rebase on main"))
    assert shop.git("rev-parse", "main") == before
    shop.git("rebase", "--continue")
    person.do("transition", id, to="merging")
    person.expect(id, state="merged")
    assert (shop.repo / "mine").exists()


def test_a_checkout_on_another_branch_is_not_touched(shop, desk, person):
    shop.git("switch", "-qc", "mine")
    desk.write(shop.repo / "src/a.py", "edited\n")
    shop.cast("worker", "commit src/a.py theirs")
    shop.start()
    person.expect(shop.ready(), state="merged")
    assert shop.git("show", "main:src/a.py") == "theirs"
    assert shop.git("status", "--porcelain", "--branch") == "## mine\n M src/a.py"


def test_a_base_that_moves_during_the_check_is_merged_and_checked_again(shop, desk, person):
    shop.start(RUNNER_VERIFY=f"{HOLD}; ls")
    id = shop.ready()
    shop.held()
    desk.commit(shop.repo, {"meanwhile": "1\n"})
    mine = shop.git("rev-parse", "main")
    shop.release()
    person.expect(id, state="merged")
    assert shop.git("rev-parse", "main^1") == mine
    assert "meanwhile" in person.history(id, "test_run")[0]["body"]


def test_a_conflict_goes_back_to_the_worker_and_through_review_again(shop, desk, person):
    shop.cast(
        "worker",
        'cp src/a.py "$stage/seen"; commit src/a.py "theirs $turn"; hold; answer done; exit',
    )
    shop.start()
    id = shop.ready()
    shop.held()
    desk.commit(shop.repo, {"src/a.py": "mine\n"})
    mine = shop.git("rev-parse", "main")
    shop.release()
    person.expect(id, state="merged")
    assert "It conflicts with main in src/a.py" in shop.told("worker", id)[1]
    assert "<<<<<<<" in (shop.stage / "seen").read_text()
    assert len(shop.told("reviewer", id)) == 2
    assert (shop.git("rev-parse", "main^1"), shop.git("show", "main:src/a.py")) == (
        mine,
        "theirs 2",
    )


def test_a_failed_check_never_lands(shop, person):
    before = shop.git("rev-parse", "main")
    shop.start(RUNNER_VERIFY="echo 2 tests failed; exit 1")
    id = shop.ready()
    person.expect(id, state="stuck")
    assert "2 tests failed" in shop.told("worker", id)[1]
    assert shop.git("rev-parse", "main") == before
    assert shop.git("rev-list", "--count", f"main..worker/item-{id}") == "3"


def test_a_local_base_that_is_ahead_is_built_on_and_nothing_is_pushed(shops, desk, person, remote):
    shop, published = shops(desk.clone(remote)), desk.git(remote, "rev-parse", "main")
    desk.commit(shop.repo, {"mine": "1\n"})
    shop.cast("worker", "test -f mine || exit 1")
    shop.start()
    person.expect(shop.ready(), state="merged")
    assert desk.git(remote, "rev-parse", "main") == published


def test_a_push_takes_in_what_others_pushed_but_not_the_users_own_commits(
    shops, desk, person, remote
):
    shop, other = shops(desk.clone(remote)), desk.clone(remote, "other")
    shop.start(RUNNER_PUSH=1, RUNNER_VERIFY=HOLD)
    id = shop.ready()
    shop.held()
    desk.commit(other, {"others": "1\n"})
    desk.git(other, "push", "-q")
    shop.release()
    person.expect(id, state="merged")
    assert desk.git(remote, "rev-parse", "main") == shop.git("rev-parse", "main")
    assert (shop.repo / "others").exists()

    desk.commit(shop.repo, {"private": "1\n"})
    person.expect(shop.ready(), waiting_for=needs("Push main first"))
    assert "private" not in desk.git(remote, "ls-tree", "main")


def test_a_rejected_push_is_not_merged(shops, desk, person, remote):
    shop = shops(desk.clone(remote))
    desk.write(remote / "hooks/pre-receive", "#!/bin/sh\necho Protected; exit 1\n").chmod(0o755)
    before = shop.git("rev-parse", "main")
    shop.start(RUNNER_PUSH=1)
    id = shop.ready()
    assert "Protected" in person.expect(id, state="stuck")["question"]
    assert shop.git("rev-parse", "main") == before
    assert (shop.worktree(id) / f"item-{id}").exists()


def test_a_crash_after_landing_reconciles_once(shop, desk, person):
    hook = f"#!/bin/sh\n[ -d .standup ] || exit 0\n{HOLD}\n"
    desk.write(shop.repo / ".git/hooks/post-merge", hook).chmod(0o755)
    shop.start()
    id = shop.ready()
    shop.held()
    shop.kill()
    shop.release()
    landed = shop.git("rev-parse", "main")
    shop.start()
    person.expect(id, state="merged")
    assert [merge["landed"] for merge in person.history(id, "merge")] == [landed]
    assert shop.git("rev-parse", "main") == landed


def test_a_merge_that_was_cut_short_is_made_anew_on_the_base_as_it_is(shop, desk, person):
    shop.git("switch", "-qc", "mine")
    shop.start(RUNNER_VERIFY=HOLD)
    id = shop.ready()
    shop.held()
    shop.kill()
    shop.standup("stop")
    desk.commit(shop.repo, {"meanwhile": "1\n"})
    shop.git("branch", "--force", "main")
    shop.release()
    shop.start()
    person.expect(id, state="merged")
    assert shop.git("rev-parse", "main^1") == shop.git("rev-parse", "mine")


@pytest.mark.parametrize("move", [landing.advance, landing.push])
def test_the_base_only_ever_moves_forward(desk, remote, move):
    repo = desk.clone(remote)
    desk.commit(repo, {"later": "1\n"})
    desk.git(repo, "push", "-q")
    desk.git(repo, "switch", "-qc", "mine")
    with pytest.raises(Failure, match="would drop commits"):
        move(str(repo), find_base(str(repo), ""), desk.git(repo, "rev-parse", "main~"))


def test_a_commit_that_the_user_dropped_does_not_come_back_unreviewed(shop, desk, person):
    desk.commit(shop.repo, {"regretted": "1\n"})
    shop.start()
    id = shop.ready(merge_authority="needs_approval")
    tip = person.expect(id, waiting_for="approval")["tip"]
    shop.git("reset", "--hard", "HEAD~")
    person.do("record_artifact", id, kind="code_review", sha=tip, verdict="approve")
    person.expect(id, waiting_for="approval", tip=lambda sha: sha != tip)
    assert not (shop.repo / "regretted").exists()
    assert "main has been rewritten" in shop.told("worker", id)[1]
    assert "+++ b/regretted" in person.history(id, "diff")[-1]["body"]


@pytest.mark.parametrize("layout", ["submodule", "separate"])
def test_a_checkout_whose_git_folder_is_elsewhere_moves_with_its_branch(
    shops, desk, person, remote, layout
):
    outer = desk.repo("outer", None)
    if layout == "submodule":
        desk.git(outer, "-c", "protocol.file.allow=always", "submodule", "add", remote, "api")
    else:
        desk.git(outer, "clone", "--separate-git-dir", desk.home / "apart", remote, "api")
    shop = shops(outer / "api")
    shop.start()
    id = shop.ready()
    person.expect(id, state="merged")
    assert (shop.repo / f"item-{id}").exists()
    assert shop.git("status", "--porcelain") == ""


def test_a_conflict_that_git_remembers_still_goes_back_for_review(shop, desk, person):
    for setting in ("rerere.enabled", "rerere.autoUpdate"):
        shop.git("config", setting, "true")
    shop.cast("worker", "commit src/a.py $turn; answer done; exit")
    shop.start()
    id = shop.ready(merge_authority="needs_approval")
    tip = person.expect(id, waiting_for="approval")["tip"]
    desk.commit(shop.repo, {"src/a.py": "mine\n"})
    trial = f"git merge {tip}; echo both >src/a.py; git commit -am Both; git reset --hard HEAD~"
    desk.run("sh", "-c", trial, cwd=shop.repo)
    person.do("record_artifact", id, kind="code_review", sha=tip, verdict="approve")
    person.expect(id, waiting_for="approval", tip=lambda sha: sha != tip)


def test_a_hook_that_lints_commit_messages_knows_the_merge_for_one(shop, desk, person):
    lint = "#!/bin/sh\ngrep -Eq '^(Turn|Merge .* into )' \"$1\"\n"
    desk.write(shop.repo / ".git/hooks/commit-msg", lint).chmod(0o755)
    shop.start()
    person.expect(shop.ready(), state="merged")


def test_nothing_lands_untested_once_git_clean_has_taken_the_settings(shop, person):
    shop.start(RUNNER_VERIFY="false")
    id = shop.ready(merge_authority="needs_approval")
    tip = person.expect(id, waiting_for="approval")["tip"]
    shop.git("clean", "-fdx")
    person.do("record_artifact", id, kind="code_review", sha=tip, verdict="approve")
    person.expect(id, waiting_for=needs("runner.env is missing"))
    assert (shop.worktree(id) / f"item-{id}").exists()
