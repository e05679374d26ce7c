"""What uninstall says that it leaves, and the commands that it offers."""

import json

from tests.support.tools import STANDUP


def offered(output):
    return [line.strip() for line in output.splitlines() if line.startswith("    ")]


def test_the_printed_commands_remove_all_that_uninstall_leaves(machines, user, tmp_path):
    desk = machines("Zoë's home").log_in(user.url, user.token)
    desk.git(tmp_path, "clone", "-q", "--bare", desk.repo("seed", remote=None), "api.git")
    repo = desk.clone(tmp_path / "api.git")
    other_account = {"CLAUDE_CONFIG_DIR": str(desk.home / ".claude-work")}
    desk.standup("init", "--global", "--agent", "claude", env=other_account)
    desk.standup("init", cwd=repo)
    desk.standup("runner", "init", cwd=repo)
    desk.git(repo, "worktree", "add", "-b", "item-1", ".standup/worktrees/1")
    agent = desk.agent("a", repo)
    agent.write("new.py", "1")
    agent.standup("park", "--carry")
    desk.write(".local/share/standup/standup.db", "")
    places = [
        repo / ".standup",
        desk.home / ".claude-work/settings.json",
        desk.home / ".local/state/standup",
        desk.home / ".local/share/standup",
        desk.home / ".local/bin/standup",
    ]

    desk.env["PATH"] = desk.env["PATH"].removeprefix(f"{STANDUP.parent}:")
    commands = offered(desk.standup("uninstall", cwd=repo).stdout)
    assert all(place.exists() for place in places)
    output = desk.run("sh", "-ec", "\n".join(commands), cwd=repo).stdout

    assert "refs/standup/a" in output
    assert [place for place in places if place.exists()] == []
    assert (
        desk.git(tmp_path / "api.git", "for-each-ref", "--format=%(refname)") == "refs/heads/main"
    )
    assert user.request("GET", "/sessions").status_code == 401


def test_the_command_for_the_runners_folder_stops_at_uncommitted_work(machine):
    repo = machine.repo(remote=None)
    machine.standup("runner", "init", cwd=repo)
    machine.git(repo, "worktree", "add", "-b", "item-1", ".standup/worktrees/1")
    work = machine.write(repo / ".standup/worktrees/1/new.py", "1")
    [left] = json.loads(machine.standup("uninstall", "--json", cwd=repo).stdout)["left"]
    assert machine.run("sh", "-c", left["command"], cwd=repo, check=False).returncode
    assert work.exists()
