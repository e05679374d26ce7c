"""The real Codex CLI, on a scratch machine, against a scripted model."""

import shlex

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

    def headless(self, cwd, prompt):
        return self.machine.start(self.program, "exec", prompt, cwd=cwd, env=self.env)

    def interactive(self, cwd):
        """Without its background server, which would outlive the test."""
        return self.machine.terminal(self.program, "--no-daemon", cwd=cwd, env=self.env)


def trust_hooks(terminal):
    terminal.expect("Trust all and continue", 45)

    def trust_is_chosen():
        terminal.press("2")  # Again and again, since Codex drops keys that come too early.
        return "› 2." in terminal.screen()

    eventually(trust_is_chosen, explain=terminal.screen)
    terminal.press("Enter")
