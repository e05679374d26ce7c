"""The real Codex CLI, on a scratch machine, against a scripted model."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import time

from standup_client.base import processes
from tests.support.claude import KEY, NO_NETWORK
from tests.support.tools import npm_tool
from tests.support.waiting import eventually

_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0

[projects."{repo}"]
trust_level = "trusted"
"""


class CodexCli:
    def __init__(self, machine, model, repo):
        self.machine = machine
        self.program = npm_tool(".bin/codex")
        self.env = {**NO_NETWORK, "SCRIPTED_KEY": KEY}
        machine.write(".codex/config.toml", _CONFIG.format(url=model.url, repo=repo))
        # Its commands run in a login shell, where /etc/profile may reset the PATH.
        machine.write(".bash_profile", f"PATH={shlex.quote(machine.env['PATH'])}\n")

    def headless(self, cwd, *arguments, **env):
        env = {**self.env, **env}
        return self.machine.start(self.program, "exec", *arguments, cwd=cwd, env=env)

    def interactive(self, cwd, *arguments):
        """Without its background server."""
        return self.with_server(cwd, *arguments, "--no-daemon")

    def with_server(self, cwd, *arguments, **env):
        """As people start it. The server outlives its terminals, so the caller must `close`."""
        return self.machine.terminal(self.program, *arguments, cwd=cwd, env={**self.env, **env})

    def close(self):
        """Stops the background server and its updater, by the ids in this machine's own files."""
        folder = self.machine.home / ".codex"
        for name in ("daemon-updater.pid", "daemon.pid"):
            with contextlib.suppress(FileNotFoundError):
                pid = json.loads((folder / "app-server-daemon" / name).read_text())["pid"]
                for process in processes.family(pid):
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(process.pid, signal.SIGKILL)
        # The server runs from a copy of the whole program.
        shutil.rmtree(folder / "packages", ignore_errors=True)


def say(terminal, text):
    terminal.type(text)
    terminal.expect(text)
    time.sleep(0.3)  # An Enter that comes at once is taken for part of a paste.
    terminal.press("Enter")


def trust_hooks(terminal):
    terminal.expect("Trust all and continue", 45)

    def trust_is_chosen():
        terminal.press("2")  # Again and again, since Codex drops keys that come too early.
        return "› 2." in terminal.screen()

    eventually(trust_is_chosen, explain=terminal.screen)
    terminal.press("Enter")
