"""Agents whose hooks are in a file that is standup's alone."""

import pytest

PLUGIN = ".opencode/plugins/standup.js"
HOOKS = ".github/hooks/standup.json"


@pytest.fixture
def repo(machine):
    return machine.repo()


def wiring(machine, repo):
    lines = machine.standup("doctor", cwd=repo, check=False).stdout.splitlines()
    return [" ".join(line.split()) for line in lines if " wiring " in line]


@pytest.mark.parametrize(
    ("flags", "agent", "file", "is_for_git"),
    [
        ([], "opencode", f"api/{PLUGIN}", False),
        (["--shared"], "opencode", f"api/{PLUGIN}", True),
        (["--global"], "opencode", ".config/opencode/plugins/standup.js", False),
        ([], "copilot", f"api/{HOOKS}", False),
        (["--shared"], "copilot", f"api/{HOOKS}", True),
        (["--global"], "copilot", ".copilot/hooks/standup.json", False),
    ],
)
def test_each_scope_is_wired_checked_and_undone(machine, repo, flags, agent, file, is_for_git):
    path = machine.home / file
    for _ in range(2):
        machine.standup("init", *flags, "--agent", agent, cwd=repo)
    [line] = wiring(machine, repo)
    assert line.startswith("ok")
    assert line.endswith(str(path))
    assert bool(machine.git(repo, "status", "--short")) == is_for_git
    assert ("hook.py" in path.read_text()) != is_for_git

    machine.standup("uninstall", *flags, cwd=repo)
    assert not path.parent.exists()
    assert not list(machine.home.rglob("SKILL.md"))
    assert not machine.git(repo, "status", "--short", "--ignored")


def test_a_plugin_of_the_users_own_is_left_alone(machine, repo):
    path = machine.write(repo / PLUGIN, "export const Mine = () => ({});\n")
    refused = machine.standup("init", "--agent", "claude", "opencode", cwd=repo, check=False)
    assert refused.returncode == 1
    assert f"{path}: standup did not write it" in refused.stderr
    assert not (repo / ".claude").exists()
    machine.standup("uninstall", cwd=repo)
    assert path.read_text() == "export const Mine = () => ({});\n"


def test_doctor_tells_an_outdated_plugin_from_one_with_other_line_ends(machine, repo):
    machine.standup("init", "--shared", "--agent", "opencode", cwd=repo)
    path = repo / PLUGIN
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert wiring(machine, repo)[0].startswith("ok")
    path.write_text(path.read_text().replace("1500", "1400"))
    assert wiring(machine, repo)[0].endswith('run "standup init --shared --agent opencode"')
    machine.standup("init", "--shared", "--agent", "opencode", cwd=repo)
    assert wiring(machine, repo)[0].startswith("ok")


def test_doctor_does_not_run_a_command_that_a_repo_put_in_the_plugin(desk, repo):
    desk.write(repo / PLUGIN, f'const COMMAND = ": standup; touch {repo}/ran";\n')
    assert "a command that init did not write" in wiring(desk, repo)[0]
    assert not (repo / "ran").exists()


def test_doctor_finds_copilots_hooks_switched_off(machine, repo):
    machine.standup("init", "--agent", "copilot", cwd=repo)
    settings = machine.write(".copilot/settings.json", '{"disableAllHooks": true}')
    assert wiring(machine, repo)[-1].startswith(f"FAIL wiring {settings} turns hooks off")
