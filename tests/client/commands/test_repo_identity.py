"""One repo has one identity, however git is set up, and its work follows when that changes."""

import json
import shutil

import pytest

from tests.support.items import REPO, Person
from tests.support.server import Server
from tests.support.tools import program
from tests.support.waiting import eventually

ORIGIN = "git@github.com:acme/api.git"


def claim(machine, folder, session_id, name="x"):
    return machine.standup("claim", name, "--session-id", session_id, cwd=folder, check=False)


def add(machine, folder, *options):
    return json.loads(machine.standup("item", "add", "Fix", "--json", *options, cwd=folder).stdout)


def listed(machine, folder):
    answer = json.loads(machine.standup("item", "list", "--json", cwd=folder).stdout)
    return [item["id"] for item in answer["items"]]


def repoint(machine, folder, url):
    machine.git(folder, "remote", "set-url", "origin", url)


@pytest.fixture
def teammates(machines):
    """Two people's machines on a team's board."""
    server = Server(machines("host"), STANDUP_TEAM="1")
    users = {name: server.user(name) for name in ("ada", "bo")}
    return [machines(name).log_in(user.url, user.token) for name, user in users.items()]


ALIAS = "Host work\n  HostName github.com\n"
SET_UPS = {
    "an alias": ("git@work:acme/api.git", {".ssh/config": ALIAS}, {}),
    "a dotted alias": (
        "ssh://git@gh.work/acme/api",
        {".ssh/config": "host=*.work\r\n\thostname=ssh.github.com\r\n"},
        {},
    ),
    "an included alias": (
        "work:acme/api",
        {".ssh/config": "Include ~/.ssh/more\n", ".ssh/more": ALIAS},
        {},
    ),
    "ssh's other file": (
        "work:acme/api",
        {"ssh config": ALIAS},
        {"core.sshCommand": 'ssh -F "$HOME/ssh config"'},
    ),
    "a shorthand": ("gh:acme/api", {}, {"url.https://github.com/.insteadOf": "gh:"}),
    "a shorthand for an alias": (
        "w:api",
        {".ssh/config": ALIAS},
        {"url.git@work:acme/.insteadOf": "w:"},
    ),
    "a mirror": (ORIGIN, {}, {"url.https://mirror.test/gh/.insteadOf": "git@github.com:"}),
    "a mirror on disk": (ORIGIN, {}, {"url./srv/mirror/.insteadOf": "git@github.com:"}),
}


@pytest.mark.parametrize("set_up", SET_UPS)
def test_a_claim_has_one_winner_however_git_reaches_the_remote(desk, user, set_up):
    program("ssh")
    remote, files, settings = SET_UPS[set_up]
    for path, text in files.items():
        desk.write(path, text).chmod(0o600)
    plain, other = desk.repo(), desk.repo("other", remote)
    for name, value in settings.items():
        desk.git(other, "config", name, value)
    assert [claim(desk, other, "a").returncode, claim(desk, plain, "b").returncode] == [0, 1]
    assert user.rows()["a"]["repo_id"] == REPO


@pytest.mark.parametrize("remote", ["git@unknown:acme/api.git", "https://10.0.0.5/scm/acme/api"])
def test_a_claim_that_is_held_in_what_may_be_the_same_repo_is_not_confirmed(desk, remote):
    plain, other = desk.repo(), desk.repo("other", remote)
    assert claim(desk, plain, "a").returncode == 0
    refused = claim(desk, other, "b")
    assert (refused.returncode, REPO in refused.stderr) == (3, True)
    assert claim(desk, other, "b", "y").returncode == 0
    assert claim(desk, plain, "a", "y").returncode == 3


def test_a_fork_is_another_repo_unless_no_remote_is_origin(desk):
    plain, fork = desk.repo(), desk.repo("fork", "git@github.com:ada/api.git")
    desk.git(fork, "remote", "add", "upstream", ORIGIN)
    assert [claim(desk, plain, "a").returncode, claim(desk, fork, "b").returncode] == [0, 0]
    desk.git(fork, "remote", "rename", "origin", "mine")
    assert [claim(desk, f, s, "y").returncode for f, s in ((plain, "a"), (fork, "b"))] == [0, 3]


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [("api/.git/config", "[broken", "git status"), (".ssh/config", ALIAS + "Bogus 1\n", "ssh -G")],
)
def test_no_claim_is_confirmed_while_git_or_ssh_cannot_say_which_repo(desk, path, text, cause):
    repo = desk.repo(remote="git@work:acme/api.git")
    desk.write(path, text)
    refused = claim(desk, repo, "a")
    assert (refused.returncode, cause in refused.stderr) == (3, True)


def add_origin(desk, repo):
    desk.git(repo, "remote", "add", "origin", ORIGIN)


def define_alias(desk, repo):
    program("ssh")
    desk.write(".ssh/config", ALIAS).chmod(0o600)


def replace_origin(desk, repo):
    desk.git(repo, "remote", "remove", "origin")
    assert listed(desk, repo) == []
    add_origin(desk, repo)


@pytest.mark.parametrize(
    ("remote", "change"),
    [
        (None, add_origin),
        ("git@work:acme/api.git", define_alias),
        ("git@github.com:acme/old-name.git", lambda desk, repo: repoint(desk, repo, ORIGIN)),
        ("https://gitlab.com/acme/api", replace_origin),
    ],
)
def test_items_claims_parked_work_and_switches_follow_a_new_identity(desk, user, remote, change):
    repo, person = desk.repo(remote=remote), Person(user)
    item = add(desk, repo)
    person.do("configure_repo", repo=item["repo"], enforce=True)
    desk.standup("item", "claim", item["id"], "--session-id", "a", cwd=repo)
    claim(desk, repo, "a")
    claim(desk, repo, "p", "y")
    desk.standup("park", "--session-id", "p", cwd=repo)

    change(desk, repo)
    assert listed(desk, repo) == [item["id"]]
    assert person.do("overview")["repos"] == {REPO: {"enforce": True, "paused": False}}
    assert user.rows()["a"]["claims"] == ["x", f"item #{item['id']}"]
    second = desk.repo("second")
    assert [claim(desk, second, "b", name).returncode for name in "xy"] == [1, 1]
    desk.standup("resume", "p", "--session-id", "heir", cwd=repo)


def test_items_follow_when_only_the_relay_sees_the_new_origin(desk, user):
    repo, person = desk.repo(remote=None), Person(user)
    id = add(desk, repo)["id"]
    desk.agent("a", repo).bash(f"git remote add origin {ORIGIN}")
    person.expect(id, repo=REPO)


def test_items_follow_a_folder_that_becomes_a_repo_and_is_then_moved(desk):
    folder = desk.write("shop/notes", "").parent
    id = add(desk, folder)["id"]
    desk.git(folder, "init", "-q")
    assert listed(desk, folder) == [id]
    assert listed(desk, folder.rename(desk.home / "store")) == [id]


def test_a_new_project_at_an_old_path_takes_none_of_the_old_ones_items(desk):
    for remote in (None, "git@github.com:acme/web.git", ORIGIN):
        repo = desk.repo(remote=remote)
        assert listed(desk, repo) == []
        add(desk, repo)
        shutil.rmtree(repo)


def test_of_two_holders_in_repos_that_turn_out_to_be_one_the_newcomer_is_told(desk, user):
    plain, local = desk.repo(), desk.repo("local", remote=None)
    assert [claim(desk, plain, "a").returncode, claim(desk, local, "b").returncode] == [0, 0]
    add_origin(desk, local)
    assert claim(desk, local, "c").returncode == 1
    assert [user.rows()[name]["claims"] for name in "ab"] == [["x"], []]
    agent = desk.agent("b", local)
    eventually(lambda: 'your claim on "x" passed to session "a"' in agent.prompt())


def test_a_clone_that_is_pointed_at_another_project_leaves_the_items(desk, user):
    repo = desk.repo()
    id = add(desk, repo)["id"]
    repoint(desk, repo, "git@github.com:other/web.git")
    assert listed(desk, repo) == []
    assert Person(user).do("get_item", id)["repo"] == REPO


def test_a_teams_items_stay_until_everyone_has_moved(teammates):
    ada, bo = teammates
    hers, his = ada.repo(), bo.repo()
    id = add(ada, hers)["id"]
    repoint(ada, hers, "git@github.com:ada/api.git")
    assert (listed(ada, hers), listed(bo, his)) == ([], [id])
    repoint(ada, hers, ORIGIN)
    assert listed(ada, hers) == [id]

    claim(bo, his, "b")
    repoint(ada, hers, "git@github.com:acme/shop.git")
    assert claim(ada, hers, "a").returncode == 3
    assert listed(bo, his) == [id]
    repoint(bo, his, "git@github.com:acme/shop.git")
    assert (listed(bo, his), listed(ada, hers)) == ([id], [id])
    assert claim(ada, hers, "a").returncode == 1


@pytest.mark.parametrize("typed", ["API", "acme/api", "https://me:pw@github.com/acme/api.git"])
def test_an_item_lands_in_its_repo_whether_or_not_the_board_knows_it_yet(desk, user, typed):
    repo = desk.repo()
    early = Person(user).add(repo=typed)
    assert listed(desk, repo) == [early]
    assert add(desk, desk.home, "--repo", typed)["repo"] == REPO


def test_an_items_repo_can_be_corrected(desk, user):
    repo = desk.repo()
    id = add(desk, repo, "--repo", "aip")["id"]
    assert listed(desk, repo) == []
    assert REPO in desk.standup("item", "edit", id, "--repo", ".", cwd=repo).stdout
    assert listed(desk, repo) == [id]
    assert list(Person(user).do("overview")["repos"]) == [REPO]
    assert "say what to change" in desk.standup("item", "edit", id, check=False).stderr
