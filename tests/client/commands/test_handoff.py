import pytest

from tests.support.tools import STANDUP


@pytest.fixture
def laptop(machines, user):
    return machines("laptop").log_in(user.url, user.token)


@pytest.fixture
def origin(desk, tmp_path):
    desk.git(tmp_path, "clone", "-q", "--bare", desk.repo("seed", remote=None), "api.git")
    return tmp_path / "api.git"


@pytest.fixture
def worker(desk, origin, user):
    """A session with an unpushed commit, and staged, edited, deleted and new files."""
    work = desk.clone(origin)
    desk.git(work, "switch", "-qc", "cache")
    desk.commit(work, {"committed.py": "1", ".gitignore": "*.env\n"})
    agent = desk.agent("a", work)
    agent.write("written.py", "2")
    agent.write("secret.env", "ignored")
    agent.bash(
        "echo 3 > staged.py; git add staged.py; echo 4 > src/a.py; rm README.md; echo 5 > mine.txt"
    )
    agent.standup("status", "--goal", "Add caching")
    agent.standup("claim", "issue 7")
    return agent


def everything(machine, work):
    asks = ["status --porcelain", "for-each-ref", "stash list", "diff", "diff --cached"]
    return [machine.git(work, "--no-optional-locks", *ask.split()) for ask in asks], (
        work / ".git/index"
    ).read_bytes()


def test_carried_work_is_restored_elsewhere_and_nothing_changes_here(
    desk, laptop, origin, user, worker
):
    before = everything(desk, worker.cwd)
    assert "untracked files that stay here: mine.txt" in worker.standup("park", "--carry").stdout
    assert everything(desk, worker.cwd) == before

    heir = laptop.agent("b", laptop.clone(origin))
    assert "Add caching" in heir.standup("resume").stdout
    output = heir.standup("resume", "a").stdout
    [tree] = (heir.cwd / ".standup/resumed").iterdir()
    assert str(tree) in output
    assert f"Still only on desk, in {worker.cwd}: mine.txt" in output
    assert laptop.git(tree, "status", "--porcelain").split() == [
        "D",
        "README.md",
        "M",
        "src/a.py",
        "A",
        "staged.py",
        "A",
        "written.py",
    ]
    assert laptop.git(tree, "rev-parse", "HEAD") == desk.git(worker.cwd, "rev-parse", "HEAD")
    assert laptop.git(heir.cwd, "status", "--porcelain") == ""
    user.expect("b", goal="Add caching", claims=["issue 7"], active_branch="cache")
    assert 'resumed by session "b"' in worker.prompt() + worker.prompt()


def test_work_that_is_only_on_the_other_machine_is_not_taken_unless_asked(
    laptop, origin, user, worker
):
    worker.standup("park", "--reason", "lunch")
    heir = laptop.agent("b", laptop.clone(origin))
    refusal = heir.standup("resume", "a", check=False)
    assert "5 uncommitted files and 1 unpushed commit) exists only on desk" in refusal.stderr
    assert "parked:a" in user.rows()
    heir.standup("resume", "a", "--anyway")
    user.expect("b", claims=["issue 7"])


def test_on_the_same_machine_resume_points_at_the_worktree(desk, worker):
    worker.standup("park")
    assert (
        f"on this machine, in {worker.cwd}"
        in desk.agent("b", worker.cwd).standup("resume", "a").stdout
    )


def test_a_resume_that_cannot_fetch_leaves_the_work_parked(laptop, origin, user, worker):
    heir = laptop.agent("b", laptop.clone(origin))
    worker.standup("park", "--carry")
    (origin / "HEAD").unlink()
    assert "git fetch failed" in heir.standup("resume", "a", check=False).stderr
    user.expect("parked:a", claims=["issue 7"])


def test_of_several_who_resume_at_once_one_wins_and_one_worktree_stays(
    laptop, origin, user, worker
):
    worker.standup("park", "--carry")
    clones = [laptop.clone(origin, f"clone{number}") for number in range(4)]
    heirs = [
        laptop.start(STANDUP, "resume", "a", "--session-id", clone.name, cwd=clone)
        for clone in clones
    ]
    assert sorted(heir.wait() for heir in heirs) == [0, 1, 1, 1]
    assert len(list(laptop.home.glob("clone*/.standup/resumed/*"))) == 1


@pytest.mark.parametrize(
    ("remote", "cause"), [(None, "no remote"), ("/nowhere.git", "git push failed")]
)
def test_a_carry_that_cannot_work_says_so_and_still_parks(desk, user, remote, cause):
    result = desk.agent("a", desk.repo(remote=remote)).standup("park", "--carry")
    assert "exists only on this machine" in result.stderr
    assert cause in result.stderr
    assert user.expect("parked:a")["handoff"]["ref"] is None


def test_a_park_that_the_board_did_not_hear_says_so(machine):
    result = machine.standup("park", "--carry", "--session-id", "a", cwd=machine.repo())
    assert "not confirmed as parked or carried" in result.stderr


def test_a_prefix_must_be_unique(desk, user):
    for name in ("parked:ab", "parked:ac"):
        user.post(name, type="parked")
    agent = desk.agent("b", desk.home)
    assert "give more" in agent.standup("resume", "a", check=False).stderr
    assert "no parked work matches" in agent.standup("resume", "x", check=False).stderr


def test_work_that_git_could_not_count_is_not_taken_for_pushed(desk, user):
    user.post("parked:a", machine="laptop", type="parked", handoff={"path": "/work", "dirty": 0})
    refusal = desk.standup("resume", "a", "--session-id", "b", check=False)
    assert "(whatever was not pushed) exists only on laptop" in refusal.stderr
