"""The real Claude Code, on a scratch machine, against a scripted model."""

import contextlib
import json
import subprocess
import time
import uuid
from pathlib import Path

from tests.support.tools import npm_tool
from tests.support.waiting import eventually

KEY = "a-dummy-key-for-the-scripted-model"
ALLOW = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash")
# Whatever is not for loopback goes to a closed port, so that nothing can leave the machine.
NO_NETWORK = {
    **dict.fromkeys(["HTTPS_PROXY", "HTTP_PROXY"], "http://127.0.0.1:9"),
    "NO_PROXY": "127.0.0.1,localhost",
}


class ClaudeCode:
    def __init__(self, machine, model, subscription=False):
        self.machine = machine
        self.program = npm_tool(".bin/claude")
        self.env = {
            **NO_NETWORK,
            "CLAUDE_CODE_OAUTH_TOKEN" if subscription else "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_TMPDIR": str(machine.tmp),
            "DISABLE_AUTOUPDATER": "1",
        }

    def headless(self, cwd, prompt, *arguments, session_id=None):
        """The process, with its `session_id`. With `--resume`, pass that id as `session_id`."""
        self.trust(cwd)
        session_id = session_id or str(uuid.uuid4())
        naming = () if "--resume" in arguments else ("--session-id", session_id)
        with (self.machine.home / f"{session_id}.out").open("w") as output:
            process = self.machine.start(
                *(self.program, "-p", *naming, *ALLOW, *arguments),
                cwd=cwd,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
            )
        with process.stdin:
            process.stdin.write(prompt.encode())
        process.session_id = session_id
        return process

    def interactive(self, cwd, *arguments):
        """The terminal, with its `session_id`, once the prompt is showing."""
        self.trust(cwd)
        session_id = str(uuid.uuid4())
        command = (self.program, "--session-id", session_id, "--permission-mode", "manual")
        terminal = self.machine.terminal(*command, *arguments, cwd=cwd, env=self.env)
        terminal.session_id = session_id
        terminal.expect("❯", 45)
        return terminal

    def trust(self, cwd):
        """Gives the answers that a person gives on the first launch."""
        path = Path(self.machine.env["CLAUDE_CONFIG_DIR"], ".claude.json")
        state = json.loads(path.read_text()) if path.exists() else {}
        state["hasCompletedOnboarding"] = True
        state["customApiKeyResponses"] = {"approved": [KEY[-20:]], "rejected": []}
        state.setdefault("projects", {}).setdefault(str(cwd), {})["hasTrustDialogAccepted"] = True
        self.machine.write(path, json.dumps(state))


def say(terminal, text):
    terminal.type(text)
    terminal.expect(f"❯\N{NO-BREAK SPACE}{text}")
    time.sleep(0.3)  # An Enter that comes at once is taken for part of a paste.
    terminal.press("Enter")


def answer_dialog(terminal, key):
    """A dialog ignores keys in its first moments, so that nobody approves by accident."""
    question = "Do you want to proceed?"
    terminal.expect(question)
    for _ in range(10):
        time.sleep(0.5)
        terminal.press(key)
        with contextlib.suppress(AssertionError):
            return eventually(lambda: question not in terminal.screen(), 2)
    raise AssertionError(terminal.screen())
