"""Installed anywhere, and from a bare clone."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import httpx
import pytest

from tests.support.server import Server
from tests.support.tools import ROOT, program


@pytest.fixture
def clone(machine):
    """The working tree, as a repo of its own."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    clone = machine.home / "standup"
    for name in filter(None, subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")):
        if os.path.lexists(ROOT / name):
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name, follow_symlinks=False)
    machine.run("sh", "-c", "git init -q && git add -A && git commit -qm All", cwd=clone)
    return clone


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_serves_the_page(machine, clone, source):
    venv = machine.home / "venv"
    machine.run(sys.executable, "-m", "venv", "--without-pip", venv)
    # The dependencies are borrowed, so that no network is needed. The checkout is not.
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    requirement = f"git+{clone.as_uri()}"
    if source == "wheel":
        machine.run(sys.executable, "-m", "build", "--no-isolation", cwd=clone)
        [requirement] = clone.glob("dist/*.whl")
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    machine.run(venv / "bin/python", "-m", "pip", "install", *options, requirement)
    shutil.rmtree(clone)
    where = machine.run(venv / "bin/python", "-c", "import board; print(board.__file__)").stdout
    assert where.startswith(str(packages))

    server = Server(machine, program=venv / "bin/standup")
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        assets = re.findall(r'"(/static/[^"]+)"', browser.get("/").text)
        assert {browser.get(path).status_code for path in [*assets, "/healthz"]} == {200}
    machine.run(venv / "bin/standup", "init", "--global")
    assert (machine.home / ".claude/skills/standup/SKILL.md").exists()
    assert (packages / "standup_client/runner/prompts/work.md").exists()
    machine.run(venv / "bin/standup", "init", "--global", "--agent", "opencode")
    assert "dispose" in (machine.home / ".config/opencode/plugins/standup.js").read_text()
    machine.run(venv / "bin/standup", "runner", "init", cwd=machine.repo())


def test_a_bare_clone_runs_on_the_oldest_python(desk, user, clone):
    oldest = program(os.environ.get("OLDEST_PYTHON", "python3.9"))
    if desk.run(oldest, "-c", "pass", check=False).returncode:
        pytest.skip("python3.9 does not run here; set OLDEST_PYTHON")
    (desk.home / "bin").mkdir()
    (desk.home / "bin/python3").symlink_to(oldest)
    desk.env["PATH"] = f"{desk.home}/bin:/usr/bin:/bin"
    standup, repo = clone / "client/standup", desk.repo()
    everything = "import pkgutil, standup_client as s; [__import__(m.name) for m in pkgutil.walk_packages(s.__path__, 'standup_client.') if '__main__' not in m.name]"
    desk.run("python3", "-c", everything, cwd=clone / "client")

    agent = desk.agent("a", repo)
    desk.run(standup, "init", cwd=repo)
    desk.write(repo / "b.py", "b")
    desk.run(
        desk.home / ".local/bin/standup", "hook", input=agent.payload("SessionStart"), env=agent.env
    )
    desk.run(standup, "claim", "x", cwd=repo, env=agent.env)
    user.expect("a", claims=["x"], agent="claude", files=["b.py"])
    assert "make run" in desk.run(standup, "serve", check=False).stderr


def test_a_clone_made_with_autocrlf_runs(machine, clone):
    converted = machine.home / "converted"
    machine.git(machine.home, "clone", "-q", "--config", "core.autocrlf=true", clone, converted)
    assert machine.run(converted / "client/standup", "--version").stdout.startswith("standup")
    assert "w/crlf" not in machine.git(converted, "ls-files", "--eol")
