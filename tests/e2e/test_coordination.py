"""Real Claude Code sessions that meet each other."""

import time

from tests.support.claude import ClaudeCode
from tests.support.model import Gate, usage_limit, use
from tests.support.waiting import eventually


def test_a_session_is_told_of_anothers_edit_before_it_makes_its_own(desk, user, model):
    repo = desk.repo()
    desk.standup("init", cwd=repo)
    first, second = desk.worktree(repo, "login"), desk.worktree(repo, "cache")
    resting = Gate()

    def change(folder, value):
        path = folder / "src/a.py"
        return [
            use("Read", file_path=path),
            use("Edit", file_path=path, old_string="1", new_string=value),
        ]

    model.scripts = {
        "first": [
            use("Bash", command="standup status --goal 'Fix login'"),
            *change(first, "2"),
            resting,
        ],
        "second": [*change(second, "3"), use("Read", file_path=second / "src/a.py")],
    }
    claude = ClaudeCode(desk, model)
    one = claude.headless(first, "[[first]]")
    resting.wait()
    user.expect(one.session_id, files=["src/a.py"])
    two = claude.headless(second, "[[second]]")
    assert two.wait(60) == 0
    resting.open()

    greeting, before_edit = model.heard("second", 0), model.heard("second", 1)
    assert f'your session id is \\"{two.session_id}' in greeting
    assert "Fix login" in greeting
    assert "unmerged changes" not in greeting
    warning = before_edit.partition("unmerged changes")[2]
    assert all(fact in warning for fact in ("src/a.py", one.session_id[:8], "login", "Fix login"))
    assert model.heard("second", 3).count("unmerged changes") == 1
    assert "unmerged changes" not in model.heard("first", 3)


def test_work_that_hit_a_limit_is_resumed_on_another_machine(desk, machines, user, model, tmp_path):
    laptop = machines("laptop").log_in(user.url, user.token)
    desk.git(tmp_path, "clone", "-q", "--bare", desk.repo("seed", remote=None), "api.git")
    here, there = desk.clone(tmp_path / "api.git"), laptop.clone(tmp_path / "api.git")
    desk.standup("init", cwd=here)
    laptop.standup("init", cwd=there)
    desk.write(here / "notes.txt", "the user's own, which must stay here")
    resets_at = int(time.time()) + 3600
    model.scripts["limited"] = [
        use("Bash", command="standup status --goal 'Add caching' && standup claim 'issue 7'"),
        use("Write", file_path=here / "src/cache.py", content="cache = {}\n"),
        usage_limit(resets_at),
    ]
    limited = ClaudeCode(desk, model, subscription=True)
    limited.env["STANDUP_CARRY"] = "1"
    one = limited.headless(here, "[[limited]]")
    one.wait(60)
    user.expect_gone(one.session_id)
    parked = user.expect(f"parked:{one.session_id}", goal="Add caching", claims=["issue 7"])
    assert parked["handoff"]["reason"] == "usage limit"
    assert parked["handoff"]["resets_at"] == resets_at

    resumed = Gate()
    model.scripts["heir"] = [use("Bash", command=f"standup resume {one.session_id[:8]}"), resumed]
    two = ClaudeCode(laptop, model).headless(there, "[[heir]]")
    resumed.wait()
    assert f"standup resume {one.session_id[:8]}" in model.heard("heir", 0)
    user.expect(two.session_id, goal="Add caching", claims=["issue 7"], files=["src/cache.py"])
    [worktree] = (there / ".standup/resumed").iterdir()
    assert str(worktree) in model.heard("heir", 1)
    assert (worktree / "src/cache.py").read_text() == "cache = {}\n"
    assert not (worktree / "notes.txt").exists()
    assert eventually(lambda: list(user.rows()) == [two.session_id])
    resumed.open()
