"""A repo around a session's folder shows none of its files, unless it tracks that folder."""

import pytest

from standup_client.git.checkout import find_checkout
from tests.support.items import REPO
from tests.support.waiting import eventually


def dotfiles(desk):
    desk.git(desk.home, "init", "-q")
    desk.commit(desk.home, {".zshrc": "1\n", ".config/nvim/init.lua": "1\n"})
    desk.write(".zshrc", "2\n")
    desk.write("Documents/private-letter.txt", "")


def files_after_an_edit(desk, user, folder):
    """Once the relay has looked at git after the edit, and a co-worker elsewhere has too."""
    agent = desk.agent("a", folder)
    agent.hook("SessionStart")
    agent.write("mine.py", "1\n")
    eventually(lambda: any(p.endswith("mine.py") for p in user.expect("a")["files"]))
    witness = desk.repo("witness", "git@github.com:acme/witness.git")
    desk.write(witness / "seen.py", "")
    desk.agent("witness", witness).hook("SessionStart")
    user.expect("witness", files=["seen.py"])
    return user.rows()["a"]["files"]


@pytest.mark.parametrize("show_untracked", ["no", "normal"])
@pytest.mark.parametrize("name", ["scratch", ".config/other"])
def test_a_plain_folder_under_dotfiles_shows_only_its_own_files(desk, user, show_untracked, name):
    dotfiles(desk)
    desk.git(desk.home, "config", "status.showUntrackedFiles", show_untracked)
    folder = desk.write(f"{name}/notes", "").parent
    assert files_after_an_edit(desk, user, folder) == ["mine.py"]
    assert user.rows()["a"]["repo"] == folder.name


@pytest.mark.parametrize("name", ["", ".config/nvim"])
def test_a_session_in_the_dotfiles_shows_no_file_that_they_do_not_track(desk, user, name):
    dotfiles(desk)
    desk.agent("a", desk.home / name).hook("SessionStart")
    user.expect("a", files=[".zshrc"])


@pytest.mark.parametrize("name", ["untracked", "ignored", "src/ignored/deep"])
def test_a_folder_that_a_project_does_not_track_shows_only_its_own_files(desk, user, name):
    repo = desk.repo(files={".gitignore": "ignored/\n", "src/a.py": "", "lib/untracked/b.py": ""})
    desk.write(repo / "private-letter.txt", "")
    folder = desk.write(repo / name / "notes", "").parent
    assert files_after_an_edit(desk, user, folder) == ["mine.py"]
    assert user.rows()["a"]["repo_id"] == REPO


@pytest.mark.parametrize("option", ["--index-version=2", "--index-version=4", "--split-index"])
def test_tracked_folders_and_new_ones_inside_them_are_in_the_repo(machine, option):
    repo = machine.repo(files={"src/a.py": "", "src/deep/b.py": "", "./:odd [é]/c.py": ""})
    machine.git(repo, "update-index", *option.split("="))
    for name in ("src", "src/deep", "src/new", ":odd [é]/new", ".git/hooks"):
        assert find_checkout(str(repo / name)).root == str(repo)


def test_a_tracked_folder_is_found_without_running_git(machine, monkeypatch):
    repo = machine.repo(files={"lib/src/deep/a.py": "", "src/deep/b.py": ""})
    monkeypatch.setenv("PATH", "")
    assert find_checkout(str(repo / "src/deep")).root == str(repo)
