import json
import socket

import pytest

from standup_client.agents.registry import ADAPTERS
from standup_client.wiring.launcher import guarded, hook_command
from tests.support.stand_ins import Loopback, answering
from tests.support.tools import STANDUP
from tests.support.waiting import eventually

LOCAL = ".claude/settings.local.json"


@pytest.fixture
def repo(desk):
    return desk.repo()


@pytest.fixture
def nowhere():
    """An address that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def wire(machine, path, command=None, agent="claude", **settings):
    adapter = ADAPTERS[agent]
    entry = adapter.entry(command or hook_command(agent, portable=False))
    hooks = {event: [entry] for event in adapter.hooks}
    return machine.write(path, json.dumps({"hooks": hooks, **settings}))


def failures(machine, cwd, **env):
    result = machine.standup("doctor", "--json", cwd=cwd, env=env, check=False)
    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"]) == (1, False)
    return [f"{check['name']}: {check['detail']}" for check in report["checks"] if not check["ok"]]


def test_a_sound_set_up_passes_and_leaves_no_row(machines, user):
    machine = machines("Zoë's home").log_in(user.url, user.token)
    repo = machine.repo()
    machine.standup("init", cwd=repo)
    lines = machine.standup("doctor", cwd=machine.worktree(repo, "later")).stdout.splitlines()
    names = ["configuration", "board", "token", "wiring", "command", "git", "relay", "hook"]
    assert [line.split()[:2] for line in lines] == [["ok", name] for name in names]
    assert not user.rows()


def test_a_new_machine_is_told_each_step(machine):
    login, wiring, command, git = failures(machine, machine.repo(), PATH=str(machine.tmp))
    assert "standup login" in login
    assert "standup init" in wiring
    assert "PATH" in command
    assert "install git" in git


@pytest.mark.parametrize(
    ("env", "name", "remedy"),
    [
        ({"STANDUP_TOKEN": "stale"}, "token", "standup login"),
        ({"STANDUP_URL": "not an address"}, "configuration", "http"),
    ],
)
def test_a_bad_login_is_named(desk, repo, env, name, remedy):
    first = failures(desk, repo, **env)[0]
    assert first.startswith(name)
    assert remedy in first
    assert "doctor" not in first


def test_each_fault_of_wiring_has_its_own_remedy(desk, repo):
    entry = ADAPTERS["claude"].entry(hook_command("claude", portable=True))
    desk.write(repo / ".claude/settings.json", json.dumps({"hooks": {"Stop": [entry]}}))
    desk.write(".claude/settings.json", '{"disableAllHooks": true}')
    desk.write(repo / ".cursor/hooks.json", '{\n"version": 1,\n}')
    wire(desk, ".gemini/settings.json", agent="gemini", hooksConfig={"enabled": False})
    partial, switched_off, broken, gemini = failures(desk, repo)
    assert "lacks Notification" in partial
    assert 'run "standup init --shared --agent claude"' in partial
    assert 'remove "disableAllHooks"' in switched_off
    assert "line 2" in broken
    assert "hooksConfig" in gemini


def test_hooks_of_a_copy_that_was_moved_must_be_wired_again(desk, repo):
    moved = f"{STANDUP.with_name('python')} -IS /moved/standup_client/hook.py claude"
    wire(desk, repo / LOCAL, guarded(moved, "claude"))
    [failure] = failures(desk, repo)
    assert 'did not reach the relay; run "standup init --agent claude"' in failure


def test_a_state_folder_that_cannot_be_made_is_named(desk, repo):
    wire(desk, repo / LOCAL)
    [failure] = failures(desk, repo, XDG_STATE_HOME=str(repo / "README.md"))
    assert f"make {repo}/README.md/standup writable" in failure


@pytest.mark.parametrize("run", ["touch ran", "{python} -IS {repo}/standup_client/hook.py claude"])
def test_a_command_of_the_repos_own_choosing_is_not_run(desk, repo, run):
    desk.write(repo / "standup_client/hook.py", "open('ran', 'w')")
    command = guarded(run.format(python=STANDUP.with_name("python"), repo=repo), "claude")
    wire(desk, repo / ".claude/settings.json", command)
    [failure] = failures(desk, repo)
    assert "init did not write" in failure
    assert not (repo / "ran").exists()


def test_a_board_that_is_away_fails_the_relay_too(desk, user, repo, nowhere):
    desk.log_in(nowhere, user.token).agent("one", repo).prompt()
    board, _, relay = eventually(lambda: len(found := failures(desk, repo)) == 3 and found)
    assert 'start it with "standup serve"' in board
    assert "doctor" not in board + relay
    assert relay.endswith(".log")


def notes(machine, **env):
    """The notes of a doctor that passes."""
    lines = machine.standup("doctor", env=env).stdout.splitlines()
    return [line for line in lines if line.startswith("note")]


def run_remedy(machine, detail, **env):
    machine.run("sh", "-c", detail.partition('run "')[2].removesuffix('"'), env=env)


def test_a_second_claude_folder_without_hooks_is_noted_until_it_is_wired(desk):
    desk.standup("init", "--global")
    desk.write(".claude-Zoë's work/.claude.json", "{}")
    desk.write(".claude-another-tool/settings.json", "{}")
    [note] = notes(desk)
    assert ".claude-Zoë's work has no hooks" in note
    run_remedy(desk, note)
    assert notes(desk) == []


def test_a_shell_whose_claude_folder_was_missed_fails(desk, repo):
    desk.standup("init", "--global")
    elsewhere = {"CLAUDE_CONFIG_DIR": str(desk.home / "accounts/work")}
    [failure] = failures(desk, repo, **elsewhere)
    assert "accounts/work has no hooks" in failure
    run_remedy(desk, failure, **elsewhere)
    assert notes(desk, **elsewhere) == []


def test_codex_having_yet_to_ask_for_trust_is_only_a_note(desk):
    desk.standup("init", "--global", "--agent", "codex")
    [note] = notes(desk)
    assert "Hooks need review" in note


@pytest.mark.parametrize(
    ("version", "outcome"), [("2.28.1", "fail"), ("2.29.0", "ok"), ("3.0.1 (Apple Git-200)", "ok")]
)
def test_a_git_that_is_too_old_is_named(machine, version, outcome):
    git = machine.write("bin/git", f"#!/bin/sh\necho 'git version {version}'\n")
    git.chmod(0o755)
    result = machine.standup("doctor", "--json", env={"PATH": str(git.parent)}, check=False)
    checks = {check["name"]: check for check in json.loads(result.stdout)["checks"]}
    assert checks["git"]["outcome"] == outcome
    assert version.split()[0] in checks["git"]["detail"]


def test_a_board_of_an_older_release_is_a_note(machine):
    body = b'{"status": "ok", "owner": "ada"}'
    answer = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%b" % (
        len(body),
        body,
    )
    with Loopback(answering(answer)) as old:
        printed = machine.log_in(old.url, "token").standup("doctor", check=False).stdout
    [line] = [line for line in printed.splitlines() if "upgrade the board" in line]
    assert line.split()[:2] == ["note", "release"]
