"""The real Claude Code, on a scratch machine, against a scripted model."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
import uuid
from pathlib import Path

from standup_client.base.loose import Fields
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
        self.folder = Path(machine.env["CLAUDE_CONFIG_DIR"])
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

    @contextlib.contextmanager
    def background(self, cwd, prompt, *arguments):
        """Runs `claude --bg`, and gives the session's id. Its daemon and all under that end too."""
        self.trust(cwd)
        command = (self.program, "--bg", "--permission-mode", "manual", *arguments, "--", prompt)
        try:
            printed = self.machine.run(*command, cwd=cwd, env=self.env).stdout
            short_id = re.search(r"claude attach (\w+)", printed)[1]
            yield eventually(lambda: self._session_starting_with(short_id), 45)
        finally:
            self._kill_daemon()

    def editor(self, cwd):
        """Starts it as the Agent SDK and the editors do."""
        self.trust(cwd)
        return Editor(self, cwd)

    def statuses(self):
        """What each of its running processes says of itself."""
        return [Fields.read(path).raw for path in self.folder.glob("sessions/*.json")]

    def _session_starting_with(self, short_id):
        session_ids = (status.get("sessionId", "") for status in self.statuses())
        return next((each for each in session_ids if each.startswith(short_id)), None)

    def _kill_daemon(self):
        """`claude daemon stop` returns while its terminals still run."""
        daemon = Fields.read(self.folder / "daemon.lock").raw.get("pid")
        if daemon is None:
            return
        status = self.machine.run(self.program, "daemon", "status", env=self.env, check=False)
        _kill_tree(daemon)
        # Its sockets are in /tmp, whatever TMPDIR says.
        for sockets in re.findall(r"sock dir: +(/tmp/cc-daemon-\d+/\w+)", status.stdout):
            shutil.rmtree(sockets, ignore_errors=True)

    def trust(self, cwd):
        """Gives the answers that a person gives on the first launch."""
        path = self.folder / ".claude.json"
        state = json.loads(path.read_text()) if path.exists() else {}
        state["hasCompletedOnboarding"] = True
        state["customApiKeyResponses"] = {"approved": [KEY[-20:]], "rejected": []}
        state.setdefault("projects", {}).setdefault(str(cwd), {})["hasTrustDialogAccepted"] = True
        self.machine.write(path, json.dumps(state))


class Editor:
    """A program that drives Claude Code over JSON lines, and asks its user for permissions."""

    def __init__(self, claude, cwd):
        self.session_id = str(uuid.uuid4())
        self._process = claude.machine.start(
            *(claude.program, "--session-id", self.session_id, "--permission-mode", "manual"),
            *("--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--permission-prompt-tool", "stdio"),
            cwd=cwd,
            env={**claude.env, "CLAUDE_CODE_ENTRYPOINT": "sdk-py"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._send(type="control_request", request_id="1", request={"subtype": "initialize"})

    def say(self, text):
        self._send(type="user", message={"role": "user", "content": text})

    def allow(self):
        """Waits for a request for permission, and grants it."""
        messages = map(json.loads, self._process.stdout)
        asked = next(message for message in messages if message["type"] == "control_request")
        decision = {"behavior": "allow", "updatedInput": asked["request"]["input"]}
        response = {"subtype": "success", "request_id": asked["request_id"], "response": decision}
        self._send(type="control_response", response=response)

    def close(self):
        self._process.stdin.close()

    def _send(self, **message):
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        self._process.stdin.flush()


def kill_panes(terminal):
    """A teammate that is only hung up on runs its last hook, which would start a new relay."""
    for pid in terminal.tmux("list-panes", "-a", "-F", "#{pane_pid}").split():
        _kill_tree(int(pid))


def _kill_tree(pid):
    """Stops each process before listing its children, so that it starts no more."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP)
        children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout
        for child in children.split():
            _kill_tree(int(child))
        os.kill(pid, signal.SIGKILL)


def say(terminal, text, space="\N{NO-BREAK SPACE}"):
    """`space` is what the screen shows between its prompt and the text."""
    terminal.type(text)
    terminal.expect(f"❯{space}{text}")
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
