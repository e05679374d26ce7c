"""doctor: checks each step from an agent's hook to the board."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from standup_client import sharing
from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.registry import ADAPTERS
from standup_client.api.board import Board
from standup_client.base import config
from standup_client.base.errors import SEE_DOCTOR, Away, Failure
from standup_client.base.loose import Fields
from standup_client.base.text import plain
from standup_client.commands.running import Parser, show
from standup_client.commands.version_check import upgrade_advice
from standup_client.git.run import try_git
from standup_client.relay import control, requests
from standup_client.wiring import plugin
from standup_client.wiring.accounts import command_for, is_reporting
from standup_client.wiring.hookfile import HookFile, open_hook_file
from standup_client.wiring.hooks import is_shared
from standup_client.wiring.launcher import Copy, is_genuine
from standup_client.wiring.project import Project

# A hook gives up within a second, which on a busy machine may not be enough to start the relay.
HOOK_RUNS = 3
OLDEST_GIT = (2, 29)  # For `git fetch --no-write-fetch-head`.


class Outcome(Enum):
    OK = "ok"
    # Worth knowing, and no fault: it leaves the exit code 0.
    NOTE = "note"
    FAIL = "fail"


class Check(NamedTuple):
    name: str
    outcome: Outcome
    detail: str

    @property
    def ok(self) -> bool:
        return self.outcome is not Outcome.FAIL

    def as_line(self) -> str:
        label = self.outcome.value if self.ok else "FAIL"
        return f"{label:<5}{self.name:<14}{plain(self.detail)}"

    def as_json(self) -> dict[str, object]:
        return {**self._asdict(), "outcome": self.outcome.value, "ok": self.ok}


def doctor(parser: Parser) -> int:
    args = parser.parse()
    login = list(_check_login())
    wiring = _Wiring(Project())
    checks = [*login, *wiring.check(), _check_path(), _check_git(), _check_relay()]
    if login[0].ok:  # Without a login, the hook rightly does nothing.
        checks += [_check_hook(command, remedy) for command, remedy in wiring.commands.items()]
    healthy = all(check.ok for check in checks)
    report = {"ok": healthy, "checks": [check.as_json() for check in checks]}
    show(args, report, "\n".join(check.as_line() for check in checks))
    return 0 if healthy else 1


def _check_login() -> Iterator[Check]:
    step = "configuration"
    try:
        settings = config.require()
        with Board(settings.url, settings.token) as board:
            level = sharing.level_here(".")
            yield Check(step, Outcome.OK, f"{settings.url}, sharing at the level {level}")
            step = "board"
            if board.call("GET", "/healthz").get("status") != "ok":
                raise Away(f"{settings.url} does not answer as a board does; check the address")
            yield Check(step, Outcome.OK, "healthy")
            step = "token"
            yield Check(step, Outcome.OK, f"owner {board.call('GET', '/auth/me').get('owner')}")
            if advice := upgrade_advice(board):
                yield Check("release", Outcome.NOTE, advice)
    except Away as failure:
        remedy = 'start it with "standup serve", or check the address'
        yield Check(step, Outcome.FAIL, str(failure).replace(SEE_DOCTOR, remedy))
    except Failure as failure:
        yield Check(step, Outcome.FAIL, str(failure))


class _Wiring:
    """The hooks that an agent would run, if it were started here."""

    def __init__(self, project: Project) -> None:
        self._project = project
        # Each wired command, and how to wire it afresh.
        self.commands: dict[str, str] = {}
        self._wired_agents: set[str] = set()

    def check(self) -> list[Check]:
        checks = [check for adapter in ADAPTERS.values() for check in self._of_agent(adapter)]
        if not checks:
            detail = 'no hooks here; run "standup init", or add --global'
            return [Check("wiring", Outcome.FAIL, detail)]
        for adapter in ADAPTERS.values():
            checks += _check_accounts(adapter, is_wired_here=adapter.name in self._wired_agents)
        return checks

    def _of_agent(self, adapter: Adapter) -> Iterator[Check]:
        project = self._project
        scopes = {adapter.settings_file(scope, project.root): scope for scope in Scope}
        if adapter.spans_worktrees:
            scopes[adapter.settings_file(Scope.LOCAL, project.main_root)] = Scope.LOCAL
        files = []
        for path in scopes:
            try:
                files.append(open_hook_file(adapter, path))
            except Failure as failure:
                yield Check("wiring", Outcome.FAIL, str(failure))
        wired = [file for file in files if file.commands]
        yield from (self._of_file(adapter, scopes[file.path], file) for file in wired)
        by_plugin = plugin.installed_command(adapter, files)
        if by_plugin:
            self.commands[by_plugin] = "install the plugin again, with python3 on your PATH"
            yield Check("wiring", Outcome.OK, f"{adapter.title}, by the plugin")
        if not wired and not by_plugin:
            return
        self._wired_agents.add(adapter.name)
        for file in wired:
            # No fault: the agent asks by itself, the next time that it starts.
            if distrust := adapter.distrust(file.path, file.commands):
                yield Check("wiring", Outcome.NOTE, distrust)
        for remark in adapter.remarks():
            yield Check("wiring", Outcome.NOTE, remark)
        for file in files:
            if switch := adapter.switched_off(file.path, Fields(file.data)):
                yield Check("wiring", Outcome.FAIL, switch)

    def _of_file(self, adapter: Adapter, scope: Scope, file: HookFile) -> Check:
        path, wired = file.path, file.commands
        if scope is not Scope.GLOBAL:
            scope = Scope.SHARED if is_shared(path) else Scope.LOCAL
        flag = "" if scope is Scope.LOCAL else f" --{scope.value}"
        remedy = f'run "standup init{flag} --agent {adapter.name}"'
        if missing := adapter.hooks.keys() - wired.keys():
            detail = f"{path} lacks {', '.join(sorted(missing))}; {remedy}"
            return Check("wiring", Outcome.FAIL, detail)
        commands = dict.fromkeys(wired.values(), remedy)
        genuine = all(is_genuine(each, adapter.name, self._project.root) for each in commands)
        if not genuine and scope is not Scope.GLOBAL:
            detail = f"{path} has a command that init did not write; {remedy}"
            return Check("wiring", Outcome.FAIL, detail)
        self.commands.update(commands)
        if gone := _first_missing_path(commands):
            return Check("wiring", Outcome.NOTE, f"{path} names {gone}, which has gone; {remedy}")
        if file.is_outdated:
            detail = f"{path} was edited, or is from another release; {remedy}"
            return Check("wiring", Outcome.NOTE, detail)
        return Check("wiring", Outcome.OK, f"{adapter.title}, in {path}")


def _first_missing_path(commands: Iterable[str]) -> str:
    """A Python or a copy of the client that these commands name, and that is no longer there."""
    for copy in filter(None, map(Copy.named_in, commands)):
        for path in (copy.hook_script, copy.python):
            if os.path.isabs(path) and not os.path.exists(path):
                return path
    return ""


def _check_accounts(adapter: Adapter, is_wired_here: bool) -> Iterator[Check]:
    """Names each of the agent's configuration folders that `init --global` has missed."""
    accounts = adapter.accounts()
    unwired = [account for account in accounts if not is_reporting(adapter, account)]
    if unwired == accounts:
        return  # It is wired by repo, which serves every folder, or is not wanted.
    for account in unwired:
        # Another folder may be off the board on purpose. This shell's is the one being checked.
        is_fault = not account.prefix and not is_wired_here
        remedy = f'run "{command_for("init", adapter, account)}"'
        detail = f"{adapter.title}'s folder {account.settings_file.parent} has no hooks; {remedy}"
        yield Check("wiring", Outcome.FAIL if is_fault else Outcome.NOTE, detail)


def _check_path() -> Check:
    if found := shutil.which("standup"):
        return Check("command", Outcome.OK, found)
    remedy = "agents cannot run standup; add its folder, such as ~/.local/bin, to PATH"
    return Check("command", Outcome.FAIL, remedy)


def _check_git() -> Check:
    remedy = "install git {}.{} or later".format(*OLDEST_GIT)
    version = re.search(r"(\d+)\.(\d+)\S*", try_git("/", "version"))
    if version is None:
        return Check("git", Outcome.FAIL, f"git does not run; {remedy}")
    if (int(version[1]), int(version[2])) < OLDEST_GIT:
        return Check("git", Outcome.FAIL, f"{version[0]} is too old; {remedy}")
    return Check("git", Outcome.OK, version[0])


def _check_relay() -> Check:
    relay = control.ask(requests.Status(), requests.RelayStatus)
    if relay is None:
        return Check("relay", Outcome.OK, "not running; a hook starts it")
    if relay.problem:
        return Check(
            "relay", Outcome.FAIL, f"{relay.problem.partition('; run')[0]}; see {relay.log}"
        )
    return Check("relay", Outcome.OK, f"process {relay.pid}")


def _check_hook(command: str, remedy: str) -> Check:
    """Runs it as an agent would, with a payload that the relay only echoes."""
    probe = json.dumps({"standup_doctor": os.urandom(4).hex()}).encode()
    for _ in range(HOOK_RUNS):
        began = time.monotonic()
        answer = subprocess.run(["/bin/sh", "-c", command], input=probe, capture_output=True).stdout
        if Fields.parse(answer).raw == Fields.parse(probe).raw:
            took = (time.monotonic() - began) * 1000
            return Check("hook", Outcome.OK, f"reached the relay in {took:.0f} ms")
    folder = config.state_folder()
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        remedy = f"make {folder} writable ({error.strerror}), or set XDG_STATE_HOME"
    return Check("hook", Outcome.FAIL, f"the wired command did not reach the relay; {remedy}")
