"""init and uninstall, run in this process on a scratch machine."""

import json
import os
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from standup_client.agents.registry import ADAPTERS
from standup_client.commands.running import run
from standup_client.wiring import install, skill, uninstall
from standup_client.wiring.hookfile import open_hook_file
from standup_client.wiring.hooks import is_shared, wired_commands
from standup_client.wiring.jsonfile import JsonFile
from tests.support.tools import ROOT, STANDUP

EVERY = ("--agent", *ADAPTERS)
LOCAL, CURSOR = ".claude/settings.local.json", ".cursor/hooks.json"
SKILL = ".claude/skills/standup/SKILL.md"
FOREIGN = """{
    "model": "opus", "odd": [1.50, "\\u00e9", "日本語"],
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "say done # standup"}]}
        ],
        "Future": "of a shape that we do not know"
    }
}
"""


@pytest.fixture
def machine(machines, monkeypatch):
    machine = machines("Zoë's home")
    for name, value in machine.env.items():
        monkeypatch.setenv(name, value)
    machine.write(".local/bin/standup", "")
    return machine


@pytest.fixture
def repo(machine, monkeypatch):
    repo = machine.repo()
    monkeypatch.chdir(repo)
    return repo


@pytest.fixture
def standup(capsys):
    def standup(verb, *arguments, code=0):
        actual = run(verb, list(arguments))
        out, err = capsys.readouterr()
        assert actual == code, out + err
        return SimpleNamespace(out=out, err=err)

    return standup


def contents(folder):
    return {
        path: (path.is_symlink(), path.stat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def wired(path):
    return wired_commands(JsonFile(path, allows_comments=True).data)


def status(machine, repo):
    return machine.git(repo, "status", "--porcelain", "--untracked-files=all")


@pytest.mark.parametrize(
    ("scope", "claude"),
    [
        ((), f"api/{LOCAL}"),
        (("--shared",), "api/.claude/settings.json"),
        (("--global",), ".claude/settings.json"),
    ],
)
def test_each_scope_is_wired_once_and_then_leaves_no_trace(machine, repo, standup, scope, claude):
    before = contents(machine.home)
    files = json.loads(standup("init", *scope, *EVERY, "--json").out)["files"]
    assert files[0] == str(machine.home / claude)
    for adapter, file in zip(ADAPTERS.values(), files, strict=False):
        assert list(open_hook_file(adapter, Path(file)).commands) == list(adapter.hooks)
    assert sum(file.endswith("SKILL.md") for file in files) == 2
    assert bool(status(machine, repo)) == (scope == ("--shared",))

    once = contents(machine.home)
    standup("init", *scope, *EVERY)
    assert contents(machine.home) == once
    standup("uninstall", *scope)
    assert contents(machine.home) == before
    assert "Nothing" in standup("uninstall", *scope).out


def test_codex_is_wired_unasked_only_globally_and_if_installed(machine, repo, standup, monkeypatch):
    (machine.home / ".codex").mkdir()
    monkeypatch.setenv("PATH", str(STANDUP.parent))
    local, everywhere = standup("init").out, standup("init", "--global").out
    assert [name in local for name in ("Claude", "Cursor", "Codex")] == [True, True, False]
    assert [name in everywhere for name in ("Codex", "Gemini")] == [True, False]
    assert "stay silent" in everywhere


@pytest.mark.parametrize(
    "text",
    [
        FOREIGN,
        "\ufeff" + FOREIGN.replace("\n", "\r\n"),
        FOREIGN.replace("    ", "\t").rstrip(),
        json.dumps(json.loads(FOREIGN), separators=(",", ":")),
    ],
    ids=["spaces", "BOM and CRLF", "tabs", "one line"],
)
def test_a_linked_private_file_keeps_every_byte_of_its_own(machine, repo, standup, text):
    target = machine.home / "dotfiles.json"
    target.write_bytes(text.encode())
    target.chmod(0o640)
    (repo / ".claude").mkdir()
    (repo / LOCAL).symlink_to(target)
    before = contents(machine.home)
    standup("init")
    standup("init")

    now = target.read_bytes().decode()
    remaining = iter(now)
    assert all(character in remaining for character in text)
    assert ("\n" in now.replace("\r\n", "")) == ("\n" in text.replace("\r\n", ""))
    assert len(json.loads(target.read_bytes())["hooks"]["Stop"]) == 2
    assert (repo / LOCAL).is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    standup("uninstall")
    assert contents(machine.home) == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n  // mine\n  "a": 1\n}', "line 2: JSON allows no comment"),
        (b'{\n  "a": [1],\n\n}', "line 2: JSON allows no trailing comma"),
        (b'{\n  "a": 1\n  "b": 2}', "line 3"),
        (b"[]", "a JSON object"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[" * 100_000, "recursion"),
        (b'{"hooks": []}', '"hooks" must be an object'),
        (b'{"hooks": {"stop": {}}}', '"hooks.stop" must be a list'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_unreadable_file_means_that_none_is_written(machine, repo, standup, content, cause):
    machine.write(repo / CURSOR, "").write_bytes(content)
    before = contents(machine.home)
    [line] = standup("init", code=1).err.splitlines()
    assert str(repo / CURSOR) in line
    assert cause in line
    assert contents(machine.home) == before


def test_uninstall_names_a_broken_file_and_still_unwires_the_rest(machine, repo, standup):
    standup("init")
    broken = "// mine\n" + (repo / CURSOR).read_text()
    (repo / CURSOR).write_text(broken)
    assert "line 1" in standup("uninstall", code=1).err
    assert (repo / CURSOR).read_text() == broken
    assert not (repo / LOCAL).exists()
    assert not status(machine, repo)


@pytest.mark.parametrize(
    "text", ['// top\n{\n  "theme": "a//b" // last\n}\n', "{\n  /* only this */\n}\n"]
)
def test_geminis_settings_keep_their_comments(machine, repo, standup, text):
    path = machine.write(".gemini/settings.json", text)
    standup("init", "--global")
    assert "BeforeAgent" in wired(path)
    standup("uninstall", "--global")
    assert path.read_text() == text


def test_an_older_wiring_is_replaced_and_a_hook_beside_it_is_kept(machine, repo, standup):
    old, mine = {"command": "{ : standup; /moved/hook.py; }"}, {"command": "mine"}
    hooks = {"Stop": [{"hooks": [old, mine]}], "Dropped": [{"hooks": [old]}]}
    path = machine.write(repo / LOCAL, json.dumps({"hooks": hooks}))
    standup("init")
    assert "/moved/" not in path.read_text()
    standup("uninstall")
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [{"hooks": [mine]}]}}


def test_a_local_init_leaves_a_committed_file_alone(machine, repo, standup):
    machine.commit(repo, {CURSOR: '{"version": 1, "hooks": {"stop": [{"command": "theirs"}]}}'})
    result = standup("init")
    assert "--shared" in result.err
    assert "Cursor" not in result.out
    assert wired(repo / LOCAL)
    standup("init", "--agent", "cursor", code=1)
    assert not status(machine, repo)


def test_a_local_init_does_not_spoil_the_teams_wiring(machine, repo, standup):
    standup("init", "--shared")
    shared = status(machine, repo)
    assert not standup("init").err
    assert status(machine, repo) == shared
    assert is_shared(repo / CURSOR)
    standup("uninstall", "--shared")
    assert wired(repo / LOCAL)
    assert (repo / SKILL).exists()


def test_sharing_after_a_local_init_commits_no_path_of_this_machine(machine, repo, standup):
    standup("init")
    standup("init", "--shared")
    machine.git(repo, "add", "-A")
    staged = machine.git(repo, "diff", "--cached")
    assert all(f"+++ b/{name}" in staged for name in (CURSOR, SKILL, ".claude/settings.json"))
    assert str(ROOT) not in staged
    assert str(machine.home) not in staged


def test_sharing_says_when_git_would_keep_a_file_from_the_team(machine, repo, standup):
    machine.commit(repo, {".gitignore": ".cursor/hooks.json\n"})
    [warning] = standup("init", "--shared").err.splitlines()
    assert f"git ignores {repo / CURSOR}" in warning


def test_worktrees_stay_clean_and_are_unwired_together(machine, repo, standup, monkeypatch):
    worktree = machine.worktree(repo, "login")
    before = contents(machine.home)
    monkeypatch.chdir(worktree / "src")
    standup("init", *EVERY)
    assert wired(repo / LOCAL)
    assert wired(worktree / CURSOR)
    assert not status(machine, repo) + status(machine, worktree)
    monkeypatch.chdir(repo)
    standup("uninstall")
    assert contents(machine.home) == before


def test_a_claude_folder_that_is_a_link_is_kept_out_of_git_too(machine, repo, standup):
    machine.commit(repo, {"agents/notes.md": ""})
    (repo / ".claude").symlink_to("agents")
    machine.git(repo, "add", ".claude")
    machine.git(repo, "commit", "-qm", "Link")
    standup("init")
    assert not status(machine, repo)


def test_a_folder_that_is_no_repo_is_wired_and_survives(machine, standup, monkeypatch):
    (folder := machine.home / "empty").mkdir()
    monkeypatch.chdir(folder)
    standup("init")
    assert wired(folder / LOCAL)
    standup("uninstall")
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("command", [("init",), ("init", "--shared"), ("uninstall",)])
def test_the_home_folder_is_not_taken_for_a_project(machine, standup, monkeypatch, command):
    monkeypatch.chdir(machine.home)
    standup("init", "--global")
    before = contents(machine.home)
    assert f"standup {command[0]} --global" in standup(*command, code=1).err
    assert contents(machine.home) == before


def test_uninstalling_one_agent_keeps_the_skill_for_the_other(repo, standup):
    standup("init")
    standup("init", "--global")
    assert "--global" in standup("uninstall", "--agent", "claude").out
    assert [(repo / name).exists() for name in (LOCAL, CURSOR, SKILL)] == [False, True, True]


@pytest.mark.parametrize("text", [b"My own", skill.sealed(b"Ours") + b"My addition"])
def test_a_skill_of_the_users_own_is_neither_replaced_nor_hidden(machine, repo, standup, text):
    machine.write(repo / SKILL, text.decode())
    assert "your own" in standup("init").err
    assert SKILL in status(machine, repo)
    standup("uninstall")
    assert (repo / SKILL).read_bytes() == text


def test_an_older_skill_is_brought_up_to_date(machine, repo, standup):
    machine.write(repo / SKILL, skill.sealed(b"Older\n").decode().replace("\n", "\r\n"))
    standup("init")
    assert (repo / SKILL).read_bytes().startswith(skill.SOURCE.read_bytes())


def test_mcp_files_may_be_outside_the_repo_or_shared_with_hooks(
    machine, repo, standup, monkeypatch
):
    paths = [machine.home / "elsewhere.json", repo / ".gemini/settings.json", repo / "mcp.json"]

    def each_file(change):
        def edit(scope, root, agents):
            files = list(map(JsonFile, paths))
            for file in files:
                change(file.data)
            return files

        return edit

    monkeypatch.setattr(install, "add_mcp", each_file(lambda data: data.update(mcp=1)))
    monkeypatch.setattr(uninstall, "remove_mcp", each_file(lambda data: data.pop("mcp", None)))
    before = contents(machine.home)
    standup("init", "--agent", "gemini")
    assert all(JsonFile(path, allows_comments=True).data["mcp"] for path in paths)
    assert wired(paths[1])
    assert not status(machine, repo)
    standup("uninstall")
    assert contents(machine.home) == before


def test_a_clone_is_linked_as_the_command_unless_something_is_there(machine, repo, standup):
    link = machine.home / ".local/bin/standup"
    standup("init")
    assert not link.is_symlink()
    link.unlink()
    bare = {"PATH": str(machine.tmp), "LANG": "C"}
    python = Path(os.path.realpath(STANDUP.with_name("python")))
    result = machine.run(python, ROOT / "client/standup", "init", cwd=repo, env=bare)
    assert link.resolve() == ROOT / "client/standup"
    assert "not on your PATH" in result.stderr
