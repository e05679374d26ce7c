"""doctor."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from typing import NamedTuple

from standup_client import config
from standup_client.agents import ADAPTERS
from standup_client.agents.adapter import Adapter, Scope
from standup_client.api import Board
from standup_client.commands.running import Parser, show
from standup_client.errors import Away, Failure
from standup_client.relay import control
from standup_client.shapes import Fields
from standup_client.text import plain
from standup_client.wiring import plugin
from standup_client.wiring.hooks import is_shared, wired_commands
from standup_client.wiring.jsonfile import JsonFile
from standup_client.wiring.launcher import is_genuine
from standup_client.wiring.project import Project

# A hook gives up within a second, which on a busy machine may not be enough to start the relay.
HOOK_RUNS = 3


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


def doctor(parser: Parser) -> int:
    args = parser.parse()
    login, wiring = list(_check_login()), _Wiring(Project())
    checks = [*login, *wiring.check(), _check_path(), _check_relay()]
    if login[0].ok:  # Without a login, the hook rightly does nothing.
        checks += [_check_hook(command, remedy) for command, remedy in wiring.commands.items()]
    lines = [f"{'ok  ' if c.ok else 'FAIL'} {c.name:<14}{plain(c.detail)}" for c in checks]
    healthy = all(check.ok for check in checks)
    show(args, {"ok": healthy, "checks": [check._asdict() for check in checks]}, "\n".join(lines))
    return 0 if healthy else 1


def _check_login() -> Iterator[Check]:
    step = "configuration"
    try:
        settings = config.require()
        with Board(settings.url, settings.token) as board:
            yield Check(step, True, f"{settings.url}, sharing at the level {settings.share}")
            step = "board"
            if board.call("GET", "/healthz").get("status") != "ok":
                raise Away(f"{settings.url} does not answer as a board does; check the address")
            yield Check(step, True, "healthy")
            step = "token"
            yield Check(step, True, f"owner {board.call('GET', '/auth/me').get('owner')}")
    except Away as failure:
        remedy = 'start it with "standup serve", or check the address'
        yield Check(step, False, str(failure).replace('run "standup doctor"', remedy))
    except Failure as failure:
        yield Check(step, False, str(failure))


class _Wiring:
    """The hooks that an agent would run, if it were started here."""

    def __init__(self, project: Project) -> None:
        self._project = project
        # Each wired command, and how to wire it afresh.
        self.commands: dict[str, str] = {}

    def check(self) -> list[Check]:
        checks = [check for adapter in ADAPTERS.values() for check in self._of_agent(adapter)]
        nothing = Check("wiring", False, 'no hooks here; run "standup init", or add --global')
        return checks or [nothing]

    def _of_agent(self, adapter: Adapter) -> Iterator[Check]:
        project = self._project
        scopes = {adapter.settings_file(scope, project.root): scope for scope in Scope}
        if adapter.spans_worktrees:
            scopes[adapter.settings_file(Scope.LOCAL, project.main_root)] = Scope.LOCAL
        files = []
        for path in scopes:
            try:
                files.append(JsonFile(path))
            except Failure as failure:
                yield Check("wiring", False, str(failure))
        wired = [file for file in files if wired_commands(file.data)]
        yield from (self._of_file(adapter, scopes[file.path], file) for file in wired)
        by_plugin = adapter.name == plugin.AGENT and plugin.installed_command(files)
        if by_plugin:
            self.commands[by_plugin] = "install the plugin again, with python3 on your PATH"
            yield Check("wiring", True, f"{adapter.title}, by the plugin")
        obstacles = [adapter.distrust(file.path) for file in wired]
        if wired or by_plugin:
            obstacles += [adapter.switched_off(file.path, Fields(file.data)) for file in files]
        yield from (Check("wiring", False, obstacle) for obstacle in obstacles if obstacle)

    def _of_file(self, adapter: Adapter, scope: Scope, file: JsonFile) -> Check:
        path, wired = file.path, wired_commands(file.data)
        if scope is not Scope.GLOBAL:
            scope = Scope.SHARED if is_shared(path) else Scope.LOCAL
        flag = "" if scope is Scope.LOCAL else f" --{scope.value}"
        remedy = f'run "standup init{flag} --agent {adapter.name}"'
        if missing := adapter.hooks.keys() - wired.keys():
            return Check("wiring", False, f"{path} lacks {', '.join(sorted(missing))}; {remedy}")
        commands = dict.fromkeys(wired.values(), remedy)
        genuine = all(is_genuine(each, adapter.name, self._project.root) for each in commands)
        if not genuine and scope is not Scope.GLOBAL:
            return Check("wiring", False, f"{path} has a command that init did not write; {remedy}")
        self.commands.update(commands)
        return Check("wiring", True, f"{adapter.title}, in {path}")


def _check_path() -> Check:
    found = shutil.which("standup")
    remedy = "agents cannot run standup; add its folder, such as ~/.local/bin, to PATH"
    return Check("command", found is not None, found or remedy)


def _check_relay() -> Check:
    relay = control.ask("status")
    if problem := relay.text("problem"):
        return Check("relay", False, f"{problem.partition('; run')[0]}; see {relay.text('log')}")
    detail = f"process {relay.number('pid')}" if relay else "not running; a hook starts it"
    return Check("relay", True, detail)


def _check_hook(command: str, remedy: str) -> Check:
    """Runs it as an agent would, with a payload that the relay only echoes."""
    probe = json.dumps({"standup_doctor": os.urandom(4).hex()}).encode()
    for _ in range(HOOK_RUNS):
        began = time.monotonic()
        answer = subprocess.run(["/bin/sh", "-c", command], input=probe, capture_output=True).stdout
        if Fields.parse(answer).raw == Fields.parse(probe).raw:
            took = (time.monotonic() - began) * 1000
            return Check("hook", True, f"reached the relay in {took:.0f} ms")
    folder = config.state_folder()
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        remedy = f"make {folder} writable ({error.strerror}), or set XDG_STATE_HOME"
    return Check("hook", False, f"the wired command did not reach the relay; {remedy}")
