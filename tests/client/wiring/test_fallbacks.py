"""Wired commands outlive their Python, a move of their clone, and an upgrade."""

import json
import os
import shutil
import sys

import pytest

from standup_client.agents.registry import ADAPTERS
from standup_client.wiring.hooks import wired_commands
from tests.support.tools import ROOT, program

PROBE = '{"standup_doctor": "1"}'
FILES = {
    "claude": ".claude/settings.local.json",
    "cursor": ".cursor/hooks.json",
    "codex": ".codex/hooks.json",
}


class Install:
    """A clone of the client and a Python of its own, which have wired a repo."""

    def __init__(self, machine):
        self.machine = machine
        self.repo = machine.repo()
        self.clone = machine.home / "Zoë's clone"
        shutil.copytree(ROOT / "client", self.clone / "client", symlinks=True)
        self.python = self.add_python("3.12.1")
        machine.env["PATH"] = f"{self.add_python('3.12.2').parent}:/usr/bin:/bin"
        self.standup("init", "--agent", *FILES, python=self.python)

    def add_python(self, version):
        python = self.machine.home / version / "python3"
        python.parent.mkdir()
        python.symlink_to(os.path.realpath(sys.executable))
        return python

    def standup(self, *arguments, python="python3", **options):
        options = {"cwd": self.repo, **options}
        return self.machine.run(python, self.clone / "client/standup", *arguments, **options)

    def hook(self, agent):
        settings = json.loads((self.repo / FILES[agent]).read_text())
        [command] = set(wired_commands(settings).values())
        return command

    def assert_hooks_and_tools_work(self):
        run = self.machine.run
        answers = [
            run("/bin/sh", "-c", self.hook("claude"), input=PROBE),
            run("/bin/bash", "-c", self.hook("codex"), input=PROBE),
            run("/bin/sh", "-c", f"{self.hook('cursor')} <<'END'\n{PROBE}\nEND"),
        ]
        for answer in answers:
            assert answer.stdout.replace(" ", "") == PROBE.replace(" ", "")
            assert not answer.stderr
        server = json.loads((self.repo / ".cursor/mcp.json").read_text())["mcpServers"]["standup"]
        request = '{"id": 1, "method": "tools/list"}\n'
        assert "claim_item" in run(server["command"], *server["args"], input=request).stdout


@pytest.fixture
def install(desk):
    return Install(desk)


def test_hooks_and_tools_find_another_python_when_theirs_has_gone(install):
    install.python.unlink()
    (install.machine.home / ".local/bin/standup").unlink()
    install.assert_hooks_and_tools_work()


def test_codex_finds_another_python_when_the_login_shell_is_fish(desk, install):
    install.python.unlink()
    answer = desk.run(program("fish"), "-c", install.hook("codex"), input=PROBE)
    assert json.loads(answer.stdout) == json.loads(PROBE)


def test_a_python_that_does_not_run_or_is_the_repos_own_is_passed_over(desk, install):
    install.python.unlink()
    desk.write("shims/python3", "#!/bin/sh\ncat >/dev/null; exit 1\n").chmod(0o755)
    desk.write("bin/python3", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    desk.env["PATH"] = f"bin:{desk.home}/shims:{desk.env['PATH']}"
    install.assert_hooks_and_tools_work()
    assert not (desk.home / "ran").exists()


def test_no_other_python_is_tried_while_the_wired_one_is_there(desk, install):
    desk.write("shims/python3", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    desk.env["PATH"] = f"{desk.home}/shims:{desk.env['PATH']}"
    install.assert_hooks_and_tools_work()
    assert not (desk.home / "ran").exists()


def test_one_init_after_the_clone_has_moved_mends_the_link_and_every_repo(desk, install):
    install.clone = install.clone.rename(desk.home / "moved")
    stranded = desk.run("/bin/sh", "-c", install.hook("claude"), input=PROBE)
    assert stranded.stdout + stranded.stderr == ""

    install.standup("init", cwd=desk.repo("other"))
    assert (desk.home / ".local/bin/standup").samefile(install.clone / "client/standup")
    install.assert_hooks_and_tools_work()


def test_doctor_says_that_the_wired_python_has_gone_and_still_passes(desk, install):
    install.python.unlink()
    desk.env["PATH"] += f":{desk.home}/.local/bin"
    assert f"names {install.python}, which has gone" in install.standup("doctor").stdout
    install.standup("init", "--agent", *FILES)
    assert "has gone" not in install.standup("doctor").stdout


def test_wiring_from_the_first_release_is_accepted_replaced_and_removed(desk):
    repo = desk.repo()
    run = f"{sys.executable} -IS {ROOT}/client/standup_client/hook.py cursor"
    entry = {"command": f"{{ : standup; trap '' TERM; {run} 2>/dev/null; exit 0; }}"}
    hooks = {"version": 1, "hooks": {event: [entry] for event in ADAPTERS["cursor"].hooks}}
    start = "import sys; sys.path.append(sys.argv.pop(1)); import standup_client.__main__"
    server = {"command": sys.executable, "args": ["-IS", "-c", start, f"{ROOT}/client", "mcp"]}

    def wire():
        desk.write(repo / ".cursor/hooks.json", json.dumps(hooks))
        desk.write(repo / ".cursor/mcp.json", json.dumps({"mcpServers": {"standup": server}}))

    wire()
    assert "reached the relay" in desk.standup("doctor", cwd=repo).stdout
    desk.standup("uninstall", cwd=repo)
    assert not (repo / ".cursor").exists()

    wire()
    desk.standup("init", cwd=repo)
    [replaced] = json.loads((repo / ".cursor/hooks.json").read_text())["hooks"]["stop"]
    assert "any-python" in replaced["command"]
    assert "any-python" in (repo / ".cursor/mcp.json").read_text()
