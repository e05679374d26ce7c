"""A user's machine: a scratch HOME, a clean environment, and no process left behind."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from standup_client import hook
from standup_client.base import processes
from standup_client.wiring.launcher import hook_command
from tests.support.tools import STANDUP, program
from tests.support.waiting import eventually


class Machine:
    def __init__(self, home: Path, name="desk"):
        self.home = home
        home.mkdir(parents=True, exist_ok=True)
        # Apart from HOME, because tmux and the agents put sockets here and need a short path.
        self.tmp = Path(tempfile.mkdtemp(prefix="su"))
        tools = [Path(path).parent for path in map(shutil.which, ("git", "node")) if path]
        self.env = {
            "HOME": str(home),
            "PATH": os.pathsep.join(map(str, [STANDUP.parent, *tools, "/usr/bin", "/bin"])),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
            "TMPDIR": str(self.tmp),
            "XDG_RUNTIME_DIR": str(self.tmp),
            "XDG_CONFIG_HOME": str(home / ".config"),
            "XDG_DATA_HOME": str(home / ".local/share"),
            "XDG_STATE_HOME": str(home / ".local/state"),
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "STANDUP_MACHINE": name,
        }
        (home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        )
        self._processes = []
        self._terminals = []

    def log_in(self, url, token):
        self.write(".config/standup/env", f"STANDUP_URL={url}\nSTANDUP_TOKEN={token}\n")
        return self

    def write(self, path, text):
        path = self.home / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, *command, cwd=None, env=None, input="", check=True, timeout=60):
        result = subprocess.run(
            list(map(str, command)),
            cwd=cwd or self.home,
            env={**self.env, **(env or {})},
            input=input,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def standup(self, *arguments, **options):
        return self.run(STANDUP, *arguments, **options)

    def start(self, *command, cwd=None, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **options}
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=cwd or self.home,
            env={**self.env, **(env or {})},
            start_new_session=True,
            **options,
        )
        self._processes.append(process)
        return process

    def git(self, folder, *arguments):
        return self.run("git", *arguments, cwd=folder).stdout.strip()

    def repo(self, name="api", remote="git@github.com:acme/api.git", files=None):
        folder = self.home / name
        folder.mkdir(parents=True)
        self.git(folder, "init", "-q")
        if remote:
            self.git(folder, "remote", "add", "origin", remote)
        self.commit(folder, files or {"README.md": "api\n", "src/a.py": "a = 1\n"})
        return folder

    def commit(self, folder, files, message="Change"):
        for path, text in files.items():
            self.write(folder / path, text)
        self.git(folder, "add", "--", *files)
        self.git(folder, "commit", "-qm", message)

    def worktree(self, repo, branch):
        folder = self.home / f"{repo.name}-{branch}"
        self.git(repo, "worktree", "add", "-q", "-b", branch, folder)
        return folder

    def clone(self, source, name="api"):
        self.git(self.home, "clone", "-q", source, name)
        return self.home / name

    def terminal(self, *command, cwd=None, env=None, size=(120, 40)):
        terminal = Terminal(self, self.tmp / f"tmux{len(self._terminals)}", env)
        self._terminals.append(terminal)
        terminal.open(command, cwd or self.home, size)
        return terminal

    def agent(self, session_id, cwd, **env):
        return FakeAgent(self, session_id, cwd, env)

    def relays(self):
        """The running ones, by the process ids in this machine's own logs."""
        logs = Path(self.env["XDG_STATE_HOME"], "standup").glob("relay-*.log")
        # The id of a relay in a container means another process out here.
        own = hook.relay_name({}).decode().split("-")[2:]
        logs = [log for log in logs if log.stem.split("-")[2:] in ([], own)]
        lines = [line for log in logs for line in log.read_text().splitlines()]
        pids = [int(line.split()[-1]) for line in lines if "started as process" in line]
        return [pid for pid in pids if processes.look_up(pid)]

    def relay_log(self):
        logs = Path(self.env["XDG_STATE_HOME"], "standup").glob("relay-*.log")
        return "".join(log.read_text() for log in logs)

    def close(self):
        for terminal in self._terminals:
            terminal.close()
        for process in self._processes:
            with process, contextlib.suppress(ProcessLookupError, PermissionError):
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        for pid in self.relays():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        # One that is still starting has not logged its id yet, and leaves when its socket goes.
        for socket in Path(self.env["XDG_STATE_HOME"], "standup").glob("*.sock"):
            socket.unlink(missing_ok=True)
        shutil.rmtree(self.tmp, ignore_errors=True)
        assert "Traceback" not in self.relay_log(), self.relay_log()


class Terminal:
    """A program in a private tmux server."""

    def __init__(self, machine, socket, env):
        self._machine, self._socket, self._env = machine, socket, env

    def open(self, command, cwd, size):
        self.tmux(
            *("start-server", ";", "set", "-g", "remain-on-exit", "on", ";"),
            *("set", "-s", "escape-time", "0", ";", "set", "-g", "status", "off", ";"),
            *("new-session", "-d", "-x", size[0], "-y", size[1], "-c", cwd, "env", *command),
        )
        self.pid = int(self.ask("pane_pid"))

    def tmux(self, *arguments):
        command = [program("tmux"), "-u", "-f", os.devnull, "-S", self._socket, *arguments]
        return self._machine.run(*command, env=self._env, check=False).stdout

    def ask(self, variable):
        return self.tmux("display", "-p", f"#{{{variable}}}").strip()

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, text, timeout=20):
        return eventually(
            lambda: text in (screen := self.screen()) and screen, timeout, self.screen
        )

    def expect_gone(self, text):
        eventually(lambda: text not in self.screen(), explain=self.screen)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", text)

    def close(self):
        if self.ask("pane_dead") == "0":
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self.tmux("kill-server")


class FakeAgent:
    """A process that stands for Claude Code, and runs the wired hook with its payloads."""

    def __init__(self, machine, session_id, cwd, env):
        self.machine, self.session_id, self.cwd = machine, session_id, cwd
        self.process = machine.start("sleep", "3600")
        self.env = {
            "CLAUDE_PID": str(self.process.pid),
            "CLAUDE_CODE_SESSION_ID": session_id,
            **env,
        }
        self._calls = 0

    def payload(self, event, **fields):
        base = {"session_id": self.session_id, "cwd": str(self.cwd), "hook_event_name": event}
        return json.dumps({**base, **fields})

    def hook(self, event, **fields):
        """The text that would reach the model."""
        result = self.machine.run(
            *("sh", "-c", hook_command("claude", portable=False)),
            input=self.payload(event, **fields),
            env=self.env,
        )
        assert not result.stderr
        output = json.loads(result.stdout or "{}").get("hookSpecificOutput", {})
        return output.get("additionalContext", "")

    def prompt(self, text="Go on"):
        self._calls += 1
        return self.hook("UserPromptSubmit", prompt=text, prompt_id=f"prompt-{self._calls}")

    def tool(self, name, arguments, effect=None, **fields):
        self._calls += 1
        fields.update(tool_name=name, tool_input=arguments, tool_use_id=f"call-{self._calls}")
        before = self.hook("PreToolUse", **fields)
        if effect:
            effect()
        return before + self.hook("PostToolUse", **fields)

    def read(self, path, **fields):
        return self.tool("Read", {"file_path": str(self.cwd / path)}, **fields)

    def write(self, path, text, **fields):
        arguments = {"file_path": str(self.cwd / path), "content": text}
        return self.tool(
            "Write", arguments, lambda: self.machine.write(self.cwd / path, text), **fields
        )

    def bash(self, command):
        run = self.machine.run
        return self.tool(
            "Bash", {"command": command}, lambda: run("sh", "-c", command, cwd=self.cwd)
        )

    def standup(self, *arguments, **options):
        return self.machine.standup(*arguments, cwd=self.cwd, env=self.env, **options)

    def kill(self):
        self.process.kill()
        self.process.wait()
