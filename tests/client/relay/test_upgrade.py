"""The first release's own relay, replaced while it has sessions and a park that is still to send."""

import os
import shutil
import subprocess
import sys

import pytest

from standup_client import __version__
from standup_client.wiring.launcher import guarded
from tests.support.stand_ins import Proxy
from tests.support.tools import ROOT, missing
from tests.support.waiting import eventually

RELEASE = "a6b57c3"


@pytest.fixture
def install(machine):
    """The client of that release, which looks for an upgrade at every tick."""
    archive = subprocess.run(["git", "archive", RELEASE, "client"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        missing("this clone lacks the history of the first release")
    subprocess.run(["tar", "-x", "-C", machine.home], input=archive.stdout, check=True)
    daemon = machine.home / "client/standup_client/relay/daemon.py"
    daemon.write_text(daemon.read_text().replace("CHECK_EVERY = 15.0", "CHECK_EVERY = 0"))
    os.utime(daemon, (1, 1))
    return machine.home / "client"


@pytest.mark.parametrize("noticed_by", ["a hook", "the relay"])
def test_nothing_is_lost_and_the_hooks_that_it_wired_go_on(machine, user, install, noticed_by):
    wired = guarded(f"{sys.executable} -IS {install}/standup_client/hook.py claude", "claude")

    def hook(agent, event, **fields):
        machine.run("sh", "-c", wired, input=agent.payload(event, **fields), env=agent.env)

    with Proxy(user.server.port) as proxy:
        repo = machine.log_in(proxy.url, user.token).repo()
        asking, limited, dying = (machine.agent(name, repo) for name in ("a", "b", "c"))
        for agent in (asking, limited, dying):
            hook(agent, "UserPromptSubmit", prompt="Fix the login timeout")
            user.post(agent.session_id, goal=f"Goal {agent.session_id}")
        hook(asking, "PermissionRequest", tool_name="Bash")
        user.expect("a", state="needs_you")
        proxy.is_up = False
        proxy.cut()
        hook(limited, "StopFailure", error="rate_limit")
        [old_relay] = machine.relays()

        upgraded = shutil.copytree(ROOT / "client", machine.home / "new")
        # Long ago, since a relay leaves an install that is still being written to finish.
        machine.run("find", upgraded, "-exec", "touch", "-t", "200001010000", "{}", "+")
        if noticed_by == "a hook":
            wired = wired.replace(str(install), str(upgraded))
            hook(dying, "Stop")
        else:
            install.rename(machine.home / "old")
            upgraded.rename(install)
        eventually(lambda: machine.relays() not in ([], [old_relay]) and len(machine.relays()) == 1)
        assert __version__ in machine.standup("relay", "status", "--json").stdout

        proxy.is_up = True
        user.expect("parked:b", goal="Goal b")
        user.expect("a", state="needs_you", waiting_for="permission: Bash", goal="Goal a")
        dying.kill()
        user.expect_gone("c")
        hook(asking, "Stop")
        user.expect("a", state="your_turn", last_prompt="Fix the login timeout")
